// What a meeting takes away: the file for `evalspec settle`, or new lines for the spec files.

function agreementAt(stop) {
  const limits = criteria.flatMap(({ name, editables }) =>
    editables.filter(isChanged).map((editable) => (
      { criterion: name, bound: editable.side, in_waiver: editable.inWaiver, to: tidy(limitOf(editable)) }
    )),
  );
  return { ...data.agreement, setting: at(data.settings, stop), reviewer: at(data.reviewers, stop), limits };
}

// Each change is some `entries` ("min: 80%") for a file. They replace its `excerpt`, or else go where `place` says.
function changesAt(stop) {
  const setting = at(data.settingEdits, stop);
  const limits = criteria.flatMap((criterion) =>
    criterion.editables.filter(isChanged).map((editable) => {
      const turned = editable.opposite && editable.typed < 0;
      const entry = turned ? `${editable.opposite}: ${-editable.typed}` : `${editable.key}: ${editable.typed}`;
      return { ...editable.written, entries: [entry + editable.suffix] };
    }),
  );
  return setting ? [{ ...data.settingWritten, entries: setting.split("\n") }, ...limits] : limits;
}

// One block for each line that changes, with all of that line's changes. Its other text is kept as it is.
function blocksAt(stop) {
  const lines = new Map();
  for (const change of changesAt(stop)) {
    const key = change.excerpt ? `${change.excerpt.line} ${change.file}` : change;
    lines.set(key, [...(lines.get(key) ?? []), change]);
  }
  return [...lines.values()].map((changes) => {
    const [{ file, excerpt, place, entries }] = changes;
    if (!excerpt) return { file, where: place, text: entries.join("\n") };
    const letters = [...excerpt.text]; // The offsets count code points.
    for (const { excerpt: { start, end, separator }, entries } of changes.sort((a, b) => b.excerpt.start - a.excerpt.start)) {
      letters.splice(start, end - start, entries.join(separator) + (start === end ? separator : ""));
    }
    const last = excerpt.line + excerpt.text.split("\n").length - 1;
    const where = last > excerpt.line ? `lines ${excerpt.line} to ${last}` : `line ${last}`;
    return { file, where: `in place of ${where}`, text: `${letters.join("")}\n` };
  });
}
