"""The scorer that `TalkerVerifier` trains by default."""

from typing import Any

from sklearn.pipeline import Pipeline, make_pipeline

from ..embeddings import Supervector
from ..features import MFCC, CepstralNormalizer, Deltas, LPCCepstrum, SpeechDetector
from ..scoring import (
    AugmentedClassifier,
    BandwidthSwitch,
    ScoreFusion,
    SupervectorClassifier,
)


def make_recipe(
    *,
    background_talkers: Any = None,
    sample_rate: float | None = None,
    random_state: Any = 0,
) -> Pipeline:
    """Return the default scorer of `TalkerVerifier`, to print, change or tune.

    Silences and other sounds are cut. Three views of the speech (two on a phone line)
    each get a universal background model (UBM) and supervectors with nuisance attribute
    projection (NAP), and their cosines are averaged. Frames are aligned by their low
    cepstra, so that like sounds are compared. All of that is trained for each
    bandwidth, on augmented speech.

    Parameters
    ----------
    background_talkers : list, default=None
        Labels in `y` that train the scorer and are not enrolled. Inside a verifier,
        list them there.
    sample_rate : float, default=None
        The rate of waveforms that do not state their own.
    random_state : int, RandomState instance or None, default=0
        Seeds the degraded copies and the models.

    Returns
    -------
    recipe : Pipeline
        An unfitted scorer of many talkers, which takes audio.

    See Also
    --------
    TalkerVerifier : Takes a changed recipe as its `estimator`.

    Examples
    --------
    >>> from sklearn_talker import TalkerVerifier, make_recipe
    >>> recipe = make_recipe().set_params(scorer__seconds=10, detector__threshold=40)
    >>> verifier = TalkerVerifier(estimator=recipe)
    """
    floor = 50  # dB; it hides the faint detail that codecs change
    front_ends = {
        "mel": MFCC(25, 48, energy=True, noise_floor=floor),
        "lpc": LPCCepstrum(
            24,
            order=24,
            lifter=None,
            frame_length=0.025,
            preemphasis=0,  # so that the floor hides faint sounds in the treble
            bandwidth=0.9,
            noise_floor=floor,
        ),
        "harmonics": MFCC(
            25,
            40,
            scale="linear",
            high_frequency=800,
            energy=True,
            frame_length=0.05,
            noise_floor=floor,
            analysis_rate=2000,
        ),
    }

    def view(front_end: Any) -> Pipeline:
        # The 12 lowest of 24 cepstra and their slopes, with that of any energy.
        has_energy = isinstance(front_end, MFCC)
        aligned = [*range(12), *range(24, 36 + has_energy)]
        embedding = Supervector(
            aligned=aligned, sharpness=0.7, random_state=random_state
        )
        return make_pipeline(
            front_end,
            CepstralNormalizer(prior_seconds=0.3),
            Deltas(suppress_energy=has_energy),
            SupervectorClassifier(embedding, compact=True),
        )

    views = ScoreFusion(
        [(name, view(front_end)) for name, front_end in front_ends.items()],
        weights=[1, 1, 1],
    )
    # A phone line removes the lowest harmonics, and what is left of them misleads.
    scorer = AugmentedClassifier(
        BandwidthSwitch(views, telephone_params={"harmonics": "drop"}),
        n_degraded=2,
        seconds=15,
        least_seconds=240,
        piece_seconds=1.5,
        background_talkers=background_talkers,
        random_state=random_state,
    )
    detector = SpeechDetector(45, margin=0, voice_share=0.5, sample_rate=sample_rate)
    return Pipeline([("detector", detector), ("scorer", scorer)])
