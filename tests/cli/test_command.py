import inspect
import io
import json
import math
import os
import re
import shlex
import signal
import subprocess
import sys

import pandas as pd
import pytest

import tiewise as tw
from tests.fits import eies, fit_of
from tiewise.cli import main
from tiewise.cli.commands import COMMANDS, SIMULATE_FROM_FORMULA
from tiewise.cli.invocation import Invocation

EIES = "example:eies --min-value 3"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        found = main(shlex.split(line))
        out, err = capsys.readouterr()
        assert found == status, err
        return (out, err) if status else out

    return run


def test_help_imports_nothing_heavy():
    code = "import sys, tiewise.cli; tiewise.cli.main(['--help']); print(*sys.modules)"
    words = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split())
    assert set(COMMANDS) <= words
    assert not {"numpy", "pandas", "numba"} & words


def test_describing_data_does_not_wait_for_numba():
    code = "import sys, tiewise.cli; tiewise.cli.main(['describe', 'example:lazega']); print(*sys.modules)"
    words = set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split())
    assert "friendship" in words
    assert "numba" not in words


@pytest.mark.parametrize(
    "command", [*COMMANDS.values(), SIMULATE_FROM_FORMULA], ids=lambda each: each.function
)
def test_each_option_of_a_function_is_an_explained_option_of_its_command(command):
    invocation = Invocation("name", command)
    helps = {action.dest: action.help for action in reversed(invocation.parser._actions)}
    parameters = inspect.signature(invocation.function).parameters.values()
    assert {each.name for each in parameters if each.kind is not each.VAR_KEYWORD} <= set(helps)
    assert [name for name, text in helps.items() if not text or text.startswith(" ")] == []
    assert [name for name, text in helps.items() if set(re.findall(r"\. (\w+): ", text)) & set(helps)] == []
    assert invocation.parser.format_help().startswith("usage: tiewise name")


def test_the_command_gives_the_librarys_table(run):
    printed = json.loads(run(f"tergm {EIES} 'dyadic() + gwesp(0.5)' --seed 1 --format json"))
    assert printed["table"] == fit_of("simulated").table.to_dict("index")


def test_two_survey_files_lead_to_a_table_a_figure_and_a_report(run, tmp_path):
    for wave, ties in eies().ties.groupby("wave"):
        ties[["source", "target"]].to_csv(f"wave{wave}.csv", index=False)
    eies().nodes.to_csv("actors.csv", index=False)
    files = "--output t.docx --gof g.pdf --plot c.png --report r.html --save fit"
    text = run(f"tergm --nodes actors.csv wave1.csv wave2.csv dyadic() {files}")
    starts = {"t.docx": b"PK", "g.pdf": b"%PDF", "c.png": b"\x89PNG", "r.html": b"<!doctype"}
    assert all((tmp_path / name).read_bytes().startswith(start) for name, start in starts.items())
    assert run("summary fit") == text
    fit = tw.load("fit")
    assert list(fit.table.estimate) == pytest.approx(list(fit_of("exact").table.estimate))
    assert fit.command.endswith(f"--save fit --seed {fit.seed}")


def test_commands_on_a_saved_fit_give_the_librarys_results(run):
    fit = fit_of("exact")
    fit.save("fit")
    assert run("gof fit -n 30 --statistics outdegree,triads --seed 2").strip() == str(
        fit.gof(30, statistics=["outdegree", "triads"], seed=2)
    )
    assert (
        run("compare fit fit --names A B --no-labels").strip()
        == str(tw.compare([fit, fit], names=["A", "B"], labels=False)).strip()
    )
    assert list(pd.read_csv(io.StringIO(run("predict fit"))).probability) == pytest.approx(
        list(fit.predict().probability)
    )
    simulated = pd.read_csv(io.StringIO(run("simulate fit -n 2 --seed 3")))
    assert list(simulated.value_counts("simulation", sort=False)) == [
        len(each.ties) for each in fit.simulate(2, seed=3)
    ]


def test_data_are_written_as_they_were_selected(run):
    run(f"write {EIES} --waves 2 copy")
    assert len(tw.read("copy").ties) == 204


def test_a_posterior_and_a_ladder_can_be_saved_and_used(run):
    run(f"ladder {EIES} --method mple --seed 1 --save ladder")
    assert tw.load("ladder").family == "tergm"
    fit_of("j2").save("j2")
    assert json.loads(run("contrast j2 density+reciprocity --format json"))["table"] == {
        "density+reciprocity": fit_of("j2").contrast("density+reciprocity").to_dict()
    }
    assert run("actor-effects j2 --format csv").count("\n") == 1 + 2 * 32


def test_groups_are_fitted_apart(run, tmp_path):
    (tmp_path / "ties.csv").write_text("source,target\na,b\nd,e\ne,d\ne,f\n")
    (tmp_path / "nodes.csv").write_text("id,room\na,A\nb,A\nc,A\nd,B\ne,B\nf,B\n")
    line = "ergm ties.csv edges --nodes nodes.csv --groups room --directed --by-group"
    row = json.loads(run(f"{line} --n-jobs 1 --format json"))["table"]["edges"]
    assert [row["A estimate"], row["B estimate"]] == pytest.approx([math.log(1 / 5), 0], abs=1e-6)
    assert "--group NAME" in run(f"{line} --save fit", 2)[1]


def test_simulating_from_a_formula(run):
    text = run(f"simulate {EIES} --waves 2 'edges + mutual' --coefficients -30,0 --seed 1")
    assert text == "simulation,source,target,wave,relation,value\n"
    text = run(f"simulate-dyadic {EIES} --waves 2 j1 --coefficients density=30 reciprocity=0 --seed 1")
    assert text.count("\n") == 1 + 32 * 31


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("trgm", 2, "Did you mean 'tergm'"),
        ("tergm example:eies edges --min-valu 3", 2, "Did you mean '--min-value'"),
        ("tergm example:eies edges --min-value x", 2, "--min-value: expected a number"),
        ("tergm example:eies", 2, "required"),
        ("tergm example:eies edges", 1, "--min-value"),
        ("tergm nowhere.csv edges", 1, "nowhere.csv"),
        (f"tergm {EIES} mutal", 1, "mutual"),
        ("gof nowhere", 1, "Cannot open"),
        # The formula is wrong too, so these show that outputs are checked first.
        (f"tergm {EIES} wrong --report nowhere/fit.html", 1, "does not exist"),
        (f"tergm {EIES} wrong --output table.doc", 1, ".docx"),
        (f"tergm {EIES} wrong --plot a.pdf --gof a.pdf", 1, "already the file of --plot"),
        ("ergm survey/ties.csv wrong --output survey/ties.csv", 1, "an input"),
        ("ergm survey wrong --output survey/table.csv", 1, "it would be data"),
        ("ergm survey wrong --save survey/ties.csv", 1, "it would be data"),
        ("ergm survey wrong --output survey/network.json", 1, "it would be data"),
        ("ergm survey wrong --save survey/fit.rds", 1, "it would be data"),
        ("ergm x.##h wrong --save x.##d", 1, "an input"),
        ("ergm x.##d wrong --save x.##h", 1, "an input"),
        ("ergm ~/survey/ties.csv wrong --output survey/ties.csv", 1, "an input"),
        ("ergm x.##h wrong --covariates a=x.##h,b=survey/ties.csv --output survey/ties.csv", 1, "an input"),
        ("ergm survey wrong --output same.csv", 1, "an input"),
    ],
)
def test_a_mistake_gets_a_message_and_no_result(run, tmp_path, monkeypatch, line, status, message):
    monkeypatch.setenv("HOME", str(tmp_path))
    for ending in "hd":
        (tmp_path / f"x.##{ending}").touch()
    (tmp_path / "survey").mkdir()
    (tmp_path / "survey" / "ties.csv").write_text("source,target\na,b\nb,a\n")
    (tmp_path / "same.csv").hardlink_to(tmp_path / "survey" / "ties.csv")
    out, err = run(line, status)
    assert out == ""
    assert message in err


@pytest.mark.skipif(os.name != "posix", reason="needs pipes")
@pytest.mark.parametrize(
    ("line", "files"),
    [
        (f"tergm {EIES} dyadic() --output t.csv --save fit", ["fit", "t.csv"]),
        (f"ladder {EIES} --method mple --seed 1 --save fit", ["fit"]),
    ],
)
def test_a_closed_pipe_costs_no_file(tmp_path, line, files):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "tiewise", *line.split()]
    done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")
    assert sorted(path.name for path in tmp_path.iterdir()) == files


def test_a_late_failure_loses_nothing(run, tmp_path):
    out, err = run(f"tergm {EIES} markov() --method mple --gof g.pdf --save fit --report r.html --seed 1", 1)
    assert "ttriple.222" in out
    assert "taper" in err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fit", "r.html"]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_ends_a_long_job_cleanly(tmp_path):
    fit_of("simulated").save(tmp_path / "fit")
    # A shell starts a job in the background with Ctrl-C ignored, which its children inherit.
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    code += "import sys, tiewise.cli; print(flush=True); sys.exit(tiewise.cli.main())"
    command = [sys.executable, "-c", code, "gof", "fit", "-n", "90000"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(4)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "tiewise: interrupted.\n")
    assert process.returncode == 130


def test_choices_that_must_be_made_reach_the_library(run):
    monks = "example:sampson --relation like --min-value 1"
    run(f"tergm {monks} 'edges + mutual' --pool --lag 1 --save pooled")
    assert (tw.load("pooled").options["pool"], tw.load("pooled").options["lag"]) == (True, 1)
    run(f"j2 {monks} --waves 3 --priors published --ess 100 --seed 1 --save published")
    assert tw.load("published").options["priors"] == "published"
    run(f"j2 {monks} --waves 3 --priors 'density=normal(-2, 1)' --ess 100 --seed 1 --save own")
    assert tw.load("own").options["priors"] == {"density": "normal(-2, 1)"}
    run(f"tergm {monks} 'edges + memory' --save fit")
    drawn = pd.read_csv(io.StringIO(run("simulate fit --given observed --seed 3")), dtype=str)
    assert list(drawn.target) == list(tw.load("fit").simulate(given="observed", seed=3)[0].ties.target)
    assert run("simulate fit --seed 3") != run("simulate fit --given observed --seed 3")
    assert list(pd.read_csv(io.StringIO(run("predict fit --given rest"))).probability) == pytest.approx(
        list(tw.load("fit").predict(given="rest").probability)
    )
