from collections.abc import Iterator

from bayescli.cli.commands.compare import Compare
from bayescli.cli.jobs.compare_reading import NewData, implied_family, read
from bayescli.cli.jobs.compare_result import result_of_experiment
from bayescli.cli.jobs.compare_settings import quantile_of, terms_of
from bayescli.cli.jobs.conjugate_start import data_of, measured_in, stated_priors
from bayescli.cli.jobs.learning import Learner
from bayescli.cli.jobs.picking import picked
from bayescli.cli.jobs.results import note_reading
from bayescli.cli.jobs.settings import questions_of, roles_of, sampling_of
from bayescli.core.conjugate.family import Family
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.experiments.experiment import Experiment
from bayescli.errors import BayesError
from bayescli.result import Result
from bayescli.saved.kinds import EXPERIMENT


def run(options: Compare) -> Iterator[Result]:
    questions, sampling, level = questions_of(options), sampling_of(options), quantile_of(options)
    learner = Learner(EXPERIMENT, options, options.prior or [], implied_family(options).keywords)
    terms_of(options)  # refuses bad flags before any data are read
    earlier = learner.template
    if earlier and not (options.data or roles_of(options).given()) and learner.only_shows():
        data, new = None, NewData.none(options, earlier)
    else:
        data = data_of(options, options.data or [], learner.memory)
        new = read(options, data, earlier, level)
    _begin(learner, new.families, options.sigma)
    if data and new.table and len(new.table.by) > 1:
        data.inferred["arm"] = []  # without --arm, all the columns together name the arms

    def report(experiment: Experiment, _: Experiment | None) -> Result:
        experiment = experiment if data else picked(experiment, options)
        result = result_of_experiment(options, experiment, new, questions, sampling)
        return note_reading(result, new.table)

    yield from learner.reports(new.statistics, measured_in(data, learner.memory), report)


def _begin(learner: Learner[Experiment], families: dict[str, Family], sigma: str | None) -> None:
    priors = {name: stated_priors(family, learner, sigma) for name, family in families.items()}
    stated = next(iter(priors.values()))
    if stated and len({family.name for family in families.values()}) > 1:
        raise BayesError("--prior is for every metric, and these have different models; compare them one at a time")
    learner.begin(Experiment.of({name: ConjugateFit.start(families[name], priors[name]) for name in families}), stated)
