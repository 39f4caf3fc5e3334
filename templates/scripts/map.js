// The map's regions under changed limits. Points are in the drawing's pixels, and this is only geometry.

// `line.slack` and `line.perUnit` each have a constant, a factor of x and a factor of y.
function slackOf(line) {
  const own = criteria.find(({ name }) => name === line.criterion).editables.filter(({ side }) => side === line.side);
  const limit = own.length ? Math[line.side](...own.map(limitOf)) : line.limit; // The looser, if a waiver has one.
  const [constant, across, down] = line.slack.map((term, index) => term + limit * line.perUnit[index]);
  return ([x, y]) => constant + across * x + down * y;
}

// Sutherland-Hodgman clipping.
function clipped(polygon, slack) {
  return polygon.flatMap((here, index) => {
    const before = polygon.at(index - 1);
    const along = slack(before) / (slack(before) - slack(here));
    const crossing = slack(before) * slack(here) < 0 ? [before.map((from, axis) => from + along * (here[axis] - from))] : [];
    return slack(here) >= 0 ? [...crossing, here] : crossing;
  });
}

function drawMap(drawing) {
  const { corners, lines } = data.map;
  const regionOf = (some) => some.map(slackOf).reduce(clipped, corners);
  const onBorder = (a, b) => corners.some((corner) => corner.some((edge, axis) => Math.abs(a[axis] - edge) + Math.abs(b[axis] - edge) < 1e-6));
  drawing.querySelector("[data-target]").setAttribute("points", regionOf(lines).join(" "));
  for (const area of drawing.querySelectorAll("[data-area]")) {
    const region = regionOf(lines.filter((line) => line.area === Number(area.dataset.area)));
    const edges = region.map((here, index) => [region.at(index - 1), here]).filter(([a, b]) => !onBorder(a, b));
    area.setAttribute("points", edges.length ? region.join(" ") : "");
    drawing.querySelector(`[data-edges-of="${area.dataset.area}"]`).setAttribute("d", edges.map(([a, b]) => `M${a}L${b}`).join(""));
    const label = drawing.querySelector(`[data-label-of="${area.dataset.area}"]`);
    if (label) moveLabel(label, edges);
  }
}

// To the nearest point of the edges, short of their ends.
function moveLabel(label, edges) {
  const [x, y] = label.dataset.point.split(",").map(Number);
  const moves = edges.map(([[ax, ay], [bx, by]]) => {
    const along = ((x - ax) * (bx - ax) + (y - ay) * (by - ay)) / ((bx - ax) ** 2 + (by - ay) ** 2 || 1);
    const share = Math.min(0.95, Math.max(0.05, along));
    return [ax + share * (bx - ax) - x, ay + share * (by - ay) - y];
  });
  const [nearest] = moves.sort((a, b) => Math.hypot(...a) - Math.hypot(...b));
  label.style.setProperty("--moved", nearest ? `${nearest[0]}px ${nearest[1]}px` : "none");
  label.classList.toggle("lineless", !nearest);
}
