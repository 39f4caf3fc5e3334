// Getting something out of the page: as a file, or on the clipboard.

// The `link` then holds the file, and can save it again.
function saveAsJson(link, name, content) {
  URL.revokeObjectURL(link.href);
  link.href = URL.createObjectURL(new Blob([`${JSON.stringify(content, null, 1)}\n`], { type: "application/json" }));
  link.download = name;
  link.click();
}

// A notebook's frame may not use `navigator.clipboard`. If this fails too, the block is left selected.
function copyLines(block) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", block.textContent.replace(/\n?$/, "\n"));
    event.preventDefault();
  };
  getSelection().selectAllChildren(block);
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}
