"""RCTD's likelihood: Poisson counts whose rate has heavy-tailed log-normal noise, tabulated over a grid of rates."""

import numpy as np
from scipy.special import gammaln

STEP = 0.01
MIN_RATE, MAX_RATE = 1e-4, 1e5
NOISE_REACH = 20


class Likelihood:
    """The negative log-likelihood of the counts in `levels`, at noise `sigma`. Look-ups take positions in `levels`."""

    def __init__(self, levels: np.ndarray, sigma: float) -> None:
        self.sigma = sigma
        self.width = int(np.log(MAX_RATE / MIN_RATE) / STEP) + 2
        reach = int(NOISE_REACH / STEP)
        log_rates = np.log(MIN_RATE) + STEP * np.arange(-reach, self.width + reach)
        counts = levels[:, None].astype(np.float64)
        poisson = np.exp(counts * log_rates - np.exp(log_rates) - gammaln(counts + 1))
        noise = _noise_density(STEP * np.arange(-reach, reach + 1) / sigma)
        # The mixture is a convolution over the log rate. What wraps around lands in the part that is cut off.
        size = 8192
        mixed = np.fft.irfft(np.fft.rfft(poisson, size) * np.fft.rfft(noise / noise.sum(), size), size)
        loss = -np.log(np.maximum(mixed[:, 2 * reach : 2 * reach + self.width], 1e-14))
        self._loss = loss.astype(np.float32).ravel()
        self._slope = np.gradient(loss, STEP, axis=1).astype(np.float32).ravel()

    def slope(self, levels: np.ndarray, rates: np.ndarray) -> np.ndarray:
        """The derivative by the log of the rate."""
        return np.asarray(self._slope.take(self._locate(levels, rates)[0]))

    def total(self, levels: np.ndarray, rates: np.ndarray) -> np.ndarray:
        """Each cell's loss, summed over genes."""
        places, position = self._locate(levels, rates)
        offset = (position - np.floor(position) - 0.5) * STEP
        return np.asarray((self._loss.take(places) + offset * self._slope.take(places)).sum(axis=1))

    def _locate(self, levels: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        position = np.log(np.clip(rates, MIN_RATE, MAX_RATE))
        position *= np.float32(1 / STEP)
        position += np.float32(0.5 - np.log(MIN_RATE) / STEP)
        return position.astype(np.int32) + levels * np.int32(self.width), position


def _noise_density(t: np.ndarray) -> np.ndarray:
    """Standard normal within three deviations, with quadratic tails that join it smoothly."""
    tails = 4 / 9 * np.exp(-4.5) / (np.maximum(np.abs(t), 3) - 7 / 3) ** 2
    return np.where(np.abs(t) < 3, np.exp(-(t**2) / 2), tails)
