// Statuses: the engine's own, or what follows from its figures by a comparison. Nothing here knows any metric.
const data = JSON.parse(document.getElementById("meeting-data").textContent);
const criteria = data.teams.flat();
const STORED = { m: "met", f: "failed", i: "inconclusive", w: "waived" };

// A list that would be the same at every stop has one entry.
const at = (list, stop) => list[list.length === 1 ? 0 : stop];

// `editable.typed` is the number that stands in for the team's own, or undefined.
const isChanged = (editable) => editable.typed !== undefined;
const limitOf = (editable) => (isChanged(editable) ? editable.typed / editable.factor : editable.limit);
const isLooser = (side, one, other) => (side === "min" ? one < other : one > other);

function meets(figure, side, limit) {
  const slack = data.tolerance * Math.abs(limit);
  return figure !== null && (side === "min" ? figure >= limit - slack : figure <= limit + slack);
}

// "unproven" is failed or inconclusive, where the stored figures cannot tell which. Neither passes.
function statusOf(criterion, stop) {
  const stored = STORED[criterion.statuses[stop]];
  if (!criterion.editables.some(isChanged)) return stored;
  const own = criterion.editables.filter((editable) => !editable.inWaiver);
  const figure = (editable) => at(criterion.figures[editable.side], stop);
  const holds = (editable) => meets(figure(editable), editable.side, limitOf(editable));
  if (own.every(holds)) return "met";
  const sideHolds = (editable) => criterion.editables.some((other) => other.side === editable.side && holds(other));
  if (criterion.waivesAll || own.every(sideHolds)) return "waived";
  if (!criterion.onBounds && own.every((editable) => figure(editable) !== null)) return "failed";
  const loosened = own.some((editable) => isLooser(editable.side, limitOf(editable), editable.limit));
  const tightened = own.some((editable) => isLooser(editable.side, editable.limit, limitOf(editable)));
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
  // A difference has a word in place of its sign: "2 points lower", "2% too low".
  const sign = / (lower|too low)$/.test(text) ? -1 : 1;
  const shown = (sign * parseFloat(text.replace("−", "-").replaceAll(",", ""))) / criterion.scale;
  const misleads = criterion.editables.some(
    (editable) => isChanged(editable) && meets(shown, editable.side, limitOf(editable)) !== meets(value, editable.side, limitOf(editable)),
  );
  return [reading.label, misleads && (sign * value < sign * shown ? "just under" : "just over"), text].filter(Boolean).join(" ");
}
