// Statuses: the engine's own, or what follows from its figures by a comparison. Nothing here knows any metric.
const data = JSON.parse(document.getElementById("meeting-data").textContent);
const criteria = data.teams.flat();
const STORED = { m: "met", f: "failed", i: "inconclusive", w: "waived" };

// A list that would be the same at every stop has one entry.
const at = (list, stop) => list[list.length === 1 ? 0 : stop];

// `lever.typed` is the number that stands in for the team's own, or undefined.
const isChanged = (lever) => lever.typed !== undefined;
const limitOf = (lever) => (isChanged(lever) ? lever.typed / lever.factor : lever.limit);
const isLooser = (side, one, other) => (side === "min" ? one < other : one > other);

function meets(figure, side, limit) {
  const slack = data.tolerance * Math.abs(limit);
  return figure !== null && (side === "min" ? figure >= limit - slack : figure <= limit + slack);
}

// "unproven" is failed or inconclusive, where the stored figures cannot tell which. Neither passes.
function statusOf(criterion, stop) {
  const stored = STORED[criterion.statuses[stop]];
  if (!criterion.levers.some(isChanged)) return stored;
  const own = criterion.levers.filter((lever) => !lever.inWaiver);
  const figure = (lever) => at(criterion.figures[lever.side], stop);
  const holds = (lever) => meets(figure(lever), lever.side, limitOf(lever));
  if (own.every(holds)) return "met";
  const sideHolds = (lever) => criterion.levers.some((other) => other.side === lever.side && holds(other));
  if (criterion.waivesAll || own.every(sideHolds)) return "waived";
  if (!criterion.onBounds && own.every((lever) => figure(lever) !== null)) return "failed";
  const loosened = own.some((lever) => isLooser(lever.side, limitOf(lever), lever.limit));
  const tightened = own.some((lever) => isLooser(lever.side, lever.limit, limitOf(lever)));
  if (stored === "failed" && !loosened) return stored;
  return stored === "inconclusive" && !tightened ? stored : "unproven";
}

const passes = (status) => status === "met" || status === "waived";

function verdictOf(team, stop) {
  const statuses = team.filter((criterion) => criterion.blocks).map((criterion) => statusOf(criterion, stop));
  if (statuses.every(passes)) return "accepted";
  if (statuses.includes("failed")) return "rejected";
  return statuses.includes("unproven") ? "unproven" : "inconclusive";
}

const allAccept = (stop) => data.teams.every((team) => verdictOf(team, stop) === "accepted");

// Figures were rounded with the written limits in mind, so one may now seem to be on the wrong side of a new limit.
function readingOf(criterion, reading, stop) {
  const text = at(reading.texts, stop);
  const value = at(reading.values ?? criterion.figures[reading.side], stop);
  if (value === null) return reading.label.includes(" sure ") ? "" : text;
  const shown = parseFloat(text.replace("−", "-").replaceAll(",", "")) / criterion.scale;
  const misleads = criterion.levers.some(
    (lever) => isChanged(lever) && meets(shown, lever.side, limitOf(lever)) !== meets(value, lever.side, limitOf(lever)),
  );
  return [reading.label, misleads && (value < shown ? "just under" : "just over"), text].filter(Boolean).join(" ");
}
