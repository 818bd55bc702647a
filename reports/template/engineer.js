
// The flow that filters the graph's scenarios filters their cards too.
const graph = document.querySelector(".flow-graph");
const filtered = document.querySelector(".filtered");

function filterCards({ flow }) {
  for (const button of graph.querySelectorAll("[data-scenario]")) {
    document.getElementById(`scenario-${button.dataset.scenario}`).hidden = button.parentElement.hidden;
  }
  filtered.hidden = !flow;
  filtered.firstElementChild.textContent = graph.querySelector(".fg-count span").textContent;
}

const select = graph ? flowGraph(graph, filterCards) : () => {};
const clearFilter = () => graph.querySelector(".fg-clear:not([hidden])")?.click();
filtered?.lastElementChild.addEventListener("click", clearFilter);

// A link to something folded or filtered out brings it into view, and a link to a scenario lights its route.
function reveal() {
  const target = document.querySelector(":target");
  if (!target) return;
  if (target.hidden) clearFilter();
  if (target.matches("details")) target.open = true;
  if (target.matches("article.scenario")) {
    target.querySelector("details")?.setAttribute("open", "");
    select({ scenario: target.id.slice("scenario-".length) });
  }
  target.scrollIntoView();
}
addEventListener("hashchange", reveal);
addEventListener("load", reveal);
