"""How much Markov chains have told us. Arrays are chains by draws by quantities."""

import numpy as np

from tiewise.arrays import Floats


def _halves(draws: Floats) -> Floats:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _variances(halves: Floats) -> tuple[Floats, Floats]:
    """Within chains, and in all."""
    length = halves.shape[1]
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    return within, within * (length - 1) / length + halves.mean(axis=1).var(axis=0, ddof=1)


def spaced(draws: Floats, most: int) -> Floats:
    """Up to `most` of the draws as rows, spread evenly over all the chains."""
    pooled = draws.reshape(-1, draws.shape[-1])
    return np.asarray(pooled[np.linspace(0, len(pooled) - 1, min(most, len(pooled))).astype(int)])


def r_hat(draws: Floats) -> Floats:
    """Split R-hat (Gelman et al. 2013, section 11.4); NaN for a constant."""
    within, total = _variances(_halves(draws))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.sqrt(total / within)


def effective_size(draws: Floats) -> Floats:
    """The effective size for a mean, by Geyer's (1992) initial monotone sequence; 0 for a constant.

    It is the number of draws over τ = 2 Σ (ρ₂ₖ + ρ₂ₖ₊₁) - 1, where the sums of neighbouring autocorrelations
    are made positive and decreasing. τ is kept above 1 / log₁₀ of the draws, against noise in a chain that
    alternates. Chains that disagree lower the size (Vehtari et al. 2021, equation 10).
    """
    halves = _halves(draws)
    chains, length, _ = halves.shape
    within, total = _variances(halves)
    padded = 1 << (2 * length - 1).bit_length()
    spectrum = np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), padded, axis=1)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=0)
    autocovariance = np.fft.irfft(power, padded, axis=0)[: length - length % 2] / length
    varies = np.ptp(halves, axis=(0, 1)) > 0
    correlation = 1 - (within - autocovariance) / np.where(varies, total, 1.0)
    correlation[0] = 1
    pairs = np.minimum.accumulate(np.maximum(correlation[::2] + correlation[1::2], 0), axis=0)
    size = chains * length
    time = np.maximum(2 * pairs.sum(axis=0) - 1, 1 / np.log10(max(size, 10)))
    return np.where(varies, size / time, 0.0)
