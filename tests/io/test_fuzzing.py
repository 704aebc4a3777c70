"""Damaged inputs give a sound network or a TiewiseError. TIEWISE_FUZZ sets the inputs per sample."""

import contextlib
import struct

import pytest

import tiewise as tw
from tests.fuzzing import mutations
from tiewise.network import export_network, import_network

SAMPLES = {
    "list.csv": "Title\nsource;target;wave;value;x\na;b;T1;1,5;0\nb;a;T2;2;1\nb;;T2;;\n",
    "dates.csv": "from,to,date,type\na,b,01/02/2021,x\nb,a,13/02/2021,y\n",
    "matrix.csv": ",a,b,c\na,0,1,NA\nb,1,-,0\nc,,2,0\n",
    "bare.dat": "0 1 9 0\n1 0 0 0\n0 10 0 1\n0 0 0 0\n",
    "survey.csv": "id,wave,age_1,friend1,friend2\na,1,12,b,\nb,1,13,a,0\na,2,1,b,\n",
    "ties/nodes.csv": "id,wave,group,x_1,x_2\na,1,1,2,F\nb,1,1,3,M\nb,2,1,,\nc,2,2,1,\n",
    "ties/missing.csv": "id,wave\nc,1\n",
    "ties/absent.csv": "id,wave\nc,2\n",
    "ties/near.csv": ",a,b,c\na,0,1,2\nb,1,0,\nc,2,,0\n",
    "ties/network.json": '{"directed": false, "groups": "group", "wave_order": [1, 2], "relations": ["tie"]}',
    "a.paj": '*Network t1\n*Vertices 3\n1 "a b" 0.1\n2 c\n*Arcs :1 "r"\n1 2 3\n*Edgeslist\n1: 2 3\n'
    "*Partition p\n*Vertices 3\n1\n2\n1\n*Network t2\n*Vertices 3\n1 c\n2 d\n*Arcs :1 r\n1 2\n",
    "a.edgelist": "a b {'weight': 2}\nb a {'weight': nan, 'x': 'y'}\n",
    "wide.csv": ",a,b,age,sex\na,0,1,12,F\nb,1,0,13,M\n",
    "a.net": "*Vertices 2\n*Matrix\n0 1\n0 0\n",
    "a.dl": "DL N=2 NM=2\nFORMAT = FULLMATRIX DIAGONAL PRESENT\n"
    'ROW LABELS:\n"a" b\nLEVEL LABELS:\nx y\nDATA:\n0 1 1 0\n0 2 0 0\n',
    "b.dl": "dl n=3 nm=2 format=edgelist1\nmatrix labels:\nt1 t2\nlabels embedded:\ndata:\na b 2\n!\nb c\n",
    "c.dl": "dl n=3 format=lowerhalf diagonal absent labels embedded\ndata:\na b c\na\nb 1\nc 0 1\n",
    "a.graphml": '<graphml><key id="w" for="edge" attr.name="weight"><default>1</default></key><key id="l" '
    'attr.name="name"/><graph edgedefault="directed"><node id="n0"><data key="l">a</data></node><node '
    'id="n1"/>'
    '<edge source="n0" target="n1" directed="false"><data key="w">2</data></edge></graph></graphml>',
    "a.gexf": '<gexf><graph><attributes class="node"><attribute id="0" title="x"/></attributes><nodes>'
    '<node id="0" '
    'label="a"><attvalues><attvalue for="0" value="1"/></attvalues></node><node id="1" '
    'label="b"/></nodes><edges>'
    '<edge source="0" target="1" weight="2" kind="k"/></edges></graph></gexf>',
    "a.gml": 'graph [ directed 1 node [ id 0 label "a" x 1.5 ] node [ id 1 label "b" ] '
    "edge [ source 0 target 1 value 2 ] ]",
    "a.##h": b"\x05V6404" + struct.pack("<8xHBHIIIB3B", 3, 7, 3, 2, 2, 1, 0, 1, 0, 0) + b"\2\0a\0\2\0b\0",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_a_sound_network_or_a_clear_error(file, name):
    file(struct.pack("<4f", 0, 1, 0, 0), "a.##d")
    folder = file("source,target,wave\na,b,1\nb,a,2\n", "ties/ties.csv").parent
    file(SAMPLES["ties/nodes.csv"], "ties/nodes.csv")
    sample = file(SAMPLES[name], name).read_bytes()
    source = folder if "/" in name else folder.parent / name
    assert len(tw.read(source).ties)
    for k, damaged in enumerate(mutations(sample)):
        file(damaged, name)
        network = None
        with contextlib.suppress(tw.TiewiseError):
            network = tw.read(source, directed=[None, None, True, False][k % 4], encoding="latin-1")
        if network is not None:
            import_network(*export_network(network))
            assert k % 10 or str(tw.describe(network))
