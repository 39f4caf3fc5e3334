"""A spec folder, read and checked as a whole."""

from pathlib import Path

from evalspec.base.errors import Diagnostic, InputError, Place
from evalspec.base.files import PathLike
from evalspec.base.text import did_you_mean, fold, nearest, shortened
from evalspec.spec.catalogue import Catalogue
from evalspec.spec.checks.config import read_config
from evalspec.spec.checks.criterion import CheckContext
from evalspec.spec.checks.queue import warn_of_unlimited_queue
from evalspec.spec.checks.team import Places, read_team
from evalspec.spec.excerpts import limit_excerpts, setting_excerpts
from evalspec.spec.folder import CONFIG, list_folder
from evalspec.spec.models import Specs, Team
from evalspec.spec.raw import RawConfig, RawTeam
from evalspec.spec.yaml.nodes import Node, parse
from evalspec.spec.yaml.section import Model, YamlSection, read
from evalspec.spec.yaml.source import read_source


def load_folder(path: PathLike, catalogue: Catalogue, shown_as: str | None = None) -> Specs:
    """Raises one `InputError` with every error in the folder, and the warnings among them.

    `shown_as` is what messages call the folder, where `path` is a temporary copy.
    """
    folder = Path(path)
    shown = Path(shown_as or folder)
    problems: list[Diagnostic] = []
    config_file, team_files = list_folder(folder, shown, problems)
    all_named = not any(problem.severity == "error" for problem in problems)

    config_section = _read_file(RawConfig, config_file, shown, problems)
    config = read_config(config_section, catalogue) if config_section else None
    context = CheckContext(catalogue, config, config_section.faulty if config_section else frozenset())
    places: Places = {("", *key): place for key, place in config_section.places()} if config_section else {}
    if not team_files and all_named:
        remedy = f"add a file for each team beside {CONFIG}, such as product.yaml, with `team` and `criteria`"
        problems.append(Diagnostic("the folder has no team, so there is nothing to check", Place(str(shown)), remedy))

    teams: dict[str, Team] = {}
    nodes: dict[str, Node] = {}
    for file in team_files:
        section = _read_file(RawTeam, file, shown, problems)
        all_named = all_named and section is not None and section.value.team is not None
        if section is None:
            continue
        team, own_places = read_team(section, context)
        if duplicate := teams.get(fold(team.team)):
            message = f"two files are for the team `{shortened(team.team)}`"
            section.error(
                message, section.place("team"), "merge them, or rename one team", places[duplicate.team, "team"]
            )
        elif team.team:
            teams[fold(team.team)] = team
            places |= own_places
            nodes[team.team] = section.node
    if config_section and all_named:
        _check_required_teams(config_section, teams)
    if config_section and config and config.reviewer and not any(each.severity == "error" for each in problems):
        warn_of_unlimited_queue(config_section, config, teams.values(), catalogue[config.task])

    problems = _in_order(problems, str(shown / config_file.name))
    if config is None or config_section is None or any(problem.severity == "error" for problem in problems):
        raise InputError(problems)
    by_name = tuple(teams[name] for name in sorted(teams))
    excerpts = {"": setting_excerpts(config_section.node, catalogue[config.task].dials)}
    for team in by_name:
        excerpts |= limit_excerpts(nodes[team.team], [team.name_of(criterion) for criterion in team.criteria])
    return Specs(config, by_name, folder, (config_file, *team_files), places, tuple(problems), excerpts)


def _read_file(model: type[Model], path: Path, shown: Path, problems: list[Diagnostic]) -> YamlSection[Model] | None:
    try:
        node = parse(read_source(path, str(shown / path.name), problems), problems)
    except InputError as error:
        problems.extend(error.diagnostics)
        return None
    if model is RawTeam and node.keys and not any(nearest(key[:100], model.required) for key in node.keys):
        remedy = f"every YAML file beside {CONFIG} is a team's: add `team` and `criteria`, or move it away"
        problems.append(Diagnostic("this is not a team's spec", next(iter(node.keys.values())).place, remedy))
        return None
    return read(model, node, "the file", problems)


def _check_required_teams(config_section: YamlSection[RawConfig], teams: dict[str, Team]) -> None:
    required = config_section.value.teams or ()
    unlisted = [teams[name].team for name in sorted(teams.keys() - set(map(fold, required)))]
    for index, name in enumerate(required):
        if fold(name) not in teams:
            remedy = did_you_mean(name, unlisted, "restore the team's file, or take it off the list")
            config_section.fault(("teams", index), "must be present, but no file is for that team", remedy)


def _in_order(problems: list[Diagnostic], first_file: str) -> list[Diagnostic]:
    """Sorted by file and position, without the duplicates that YAML aliases cause."""

    def position(problem: Diagnostic) -> tuple[bool, str, int, int]:
        place = problem.place or Place("")
        return place.file != first_file, place.file, place.line or 0, place.column or 0

    return sorted(dict.fromkeys(problems), key=position)
