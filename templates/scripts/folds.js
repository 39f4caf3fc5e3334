// What is folded away opens when a link leads into it, and for printing.
function unfold(node) {
  for (let fold = node?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  return node;
}

const linked = (address) => unfold(document.getElementById(address.slice(1)));

for (const link of document.querySelectorAll('a[href^="#"]')) {
  link.addEventListener("click", (event) => {
    const target = linked(link.getAttribute("href"));
    // In a notebook's frame, a link within the page would load the notebook's own address.
    if (location.protocol === "about:") {
      event.preventDefault();
      target?.scrollIntoView();
    }
  });
}
linked(location.hash)?.scrollIntoView();

addEventListener("beforeprint", () => {
  const shut = [...document.querySelectorAll("details.fold:not([open])")];
  for (const fold of shut) fold.open = true;
  addEventListener("afterprint", () => shut.forEach((fold) => (fold.open = false)), { once: true });
});
