// Selection for a drawn flow graph. `changed` is told {scenario, flow}; the function returned sets them.
function flowGraph(root, changed = () => {}) {
  const all = (selector) => [...root.querySelectorAll(selector)];
  const buttons = all("[data-scenario]");
  if (!buttons.length) return () => {};
  const routes = new Map(buttons.map((button) => [button.dataset.scenario, JSON.parse(button.dataset.route)]));
  const [panel, count, clear] = [".fg-route", ".fg-count span", ".fg-clear"].map((each) => root.querySelector(each));
  const [hint, total] = [panel.firstElementChild, count.textContent];
  const state = { scenario: null, flow: null };

  function element(tag, text, className = "") {
    return Object.assign(document.createElement(tag), { textContent: text, className });
  }

  function light(route) {
    const times = new Map(Object.entries(route?.times ?? {}));
    const lit = new Set(times.keys());
    for (const edge of all("[data-from]")) {
      const { from, to } = edge.dataset;
      const move = edge.classList.contains("then");
      const walked = move ? !!route?.moves.some(([a, b]) => a === from && b === to) : times.has(from);
      edge.classList.toggle("lit", walked);
      if (walked) lit.add(to);
    }
    for (const node of all("[data-node]")) {
      node.classList.toggle("lit", lit.has(node.dataset.node));
      const [label, n] = [node.querySelector(".times"), times.get(node.dataset.node)];
      if (label) label.textContent = n > 1 ? `×${n}` : "";
    }
    root.classList.toggle("selecting", !!route);
  }

  function describe(button, route) {
    if (!route) return panel.replaceChildren(hint);
    panel.replaceChildren(element("p", button.textContent, "fg-title"));
    if (!route.legs.length) panel.append(element("p", "This scenario has no route."));
    for (const leg of route.legs) {
      const line = element("p", leg.steps && `: ${leg.steps}`);
      line.prepend(element("b", leg.flow));
      if (leg.share) line.append(element("span", `${leg.share} in production`, "fg-share"));
      panel.append(line);
    }
    if (route.inferred) panel.append(element("p", "Read from the calls in its reference.", "fg-hint"));
    if ("links" in panel.dataset) {
      const href = `#scenario-${encodeURIComponent(state.scenario)}`;
      panel.append(Object.assign(element("a", "Open its card"), { href }));
    }
  }

  function show(change) {
    Object.assign(state, change);
    const card = all("[data-flow]").find((each) => each.dataset.flow === state.flow);
    const walks = (id) => !card || routes.get(id)?.flows.includes(state.flow);
    if (!walks(state.scenario)) state.scenario = null;
    for (const button of buttons) {
      button.parentElement.hidden = !walks(button.dataset.scenario);
      button.setAttribute("aria-pressed", button.dataset.scenario === state.scenario);
    }
    for (const each of all("[data-flow]")) {
      each.classList.toggle("chosen", each === card);
      each.querySelector(".head").setAttribute("aria-pressed", each === card);
    }
    const walking = [...routes.keys()].filter(walks).length;
    count.textContent = card ? `${walking} of ${total} walk${walking === 1 ? "s" : ""} “${card.dataset.name}”` : total;
    clear.hidden = !card;
    light(routes.get(state.scenario));
    describe(buttons.find((button) => button.dataset.scenario === state.scenario), routes.get(state.scenario));
  }

  function toggle(key, value) {
    show({ [key]: state[key] === value ? null : value });
    changed({ ...state });
  }

  for (const button of buttons) button.addEventListener("click", () => toggle("scenario", button.dataset.scenario));
  for (const card of all("[data-flow]")) {
    const head = card.querySelector(".head");
    head.setAttribute("role", "button");
    head.setAttribute("tabindex", "0");
    card.addEventListener("click", () => toggle("flow", card.dataset.flow));
    head.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      event.stopPropagation();
      toggle("flow", card.dataset.flow);
    });
  }
  clear.addEventListener("click", () => toggle("flow", null));
  root.classList.add("live");
  show({});
  return show;
}
