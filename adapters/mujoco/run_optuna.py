"""Started by Reins, to choose the settings that a sweep tries next."""

from typing import Any

import optuna
from reins_sidecar.helper import serve

# Optuna's own 10 would leave a sweep of a usual size with few informed trials.
RANDOM_TRIALS = 5


def distribution(dimension: dict[str, Any]) -> Any:
    if "choices" in dimension:
        return optuna.distributions.CategoricalDistribution(dimension["choices"])
    kind = optuna.distributions.IntDistribution if dimension["whole"] else optuna.distributions.FloatDistribution
    return kind(dimension["low"], dimension["high"], log=dimension["log"])


def suggest(space: dict[str, Any], history: list[dict[str, Any]], seed: int) -> Any:
    distributions = {key: distribution(dimension) for key, dimension in space.items()}
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS, constant_liar=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for past in history:
        state = optuna.trial.TrialState.RUNNING if past["score"] is None else optuna.trial.TrialState.COMPLETE
        study.add_trial(
            optuna.trial.create_trial(
                state=state, value=past["score"], params=past["point"], distributions=distributions
            )
        )
    return study.ask(distributions).params


optuna.logging.set_verbosity(optuna.logging.ERROR)
serve(suggest)
