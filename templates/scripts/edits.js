// From what was typed to limits that a spec may have, and from those to the lines of each team's file.

// Takes a criterion's fields together. A number that evalspec would refuse is left out, with its `fault`.
function take(criterion, texts) {
  criterion.levers.forEach((lever, index) => {
    const number = texts[index].trim() === "" ? NaN : Number(texts[index]);
    const [lowest, highest] = lever.range;
    const limit = number / lever.factor;
    lever.fault = "";
    if (Number.isNaN(number)) lever.fault = "Not a number";
    else if (limit < lowest || limit > highest) lever.fault = "Out of range";
    lever.typed = lever.fault || number === Number(lever.number) ? undefined : number;
  });
  for (const inWaiver of [false, true]) {
    const pair = criterion.levers.filter((lever) => lever.inWaiver === inWaiver);
    if (pair.length === 2 && limitOf(pair[0]) > limitOf(pair[1])) {
      for (const lever of pair.filter(isChanged)) Object.assign(lever, { typed: undefined, fault: "The limits cross" });
    }
  }
}

function lineOf(lever) {
  const turned = lever.opposite && lever.typed < 0;
  const line = turned ? `${lever.opposite}: ${-lever.typed}` : `${lever.key}: ${lever.typed}`;
  return `${line}${lever.suffix}  # was ${turned ? `${lever.key}: ` : ""}${lever.number}${lever.suffix}`;
}

function editsOf(team) {
  const edits = team.flatMap((criterion) =>
    criterion.levers
      .filter(isChanged)
      .map((lever) => `# ${criterion.place}${lever.inWaiver ? ", in its waiver" : ""}\n${lineOf(lever)}\n`),
  );
  return edits.join("");
}

// A notebook's frame may not use `navigator.clipboard`, but it may copy what is selected.
function copy(block) {
  getSelection().selectAllChildren(block);
  return document.execCommand("copy");
}
