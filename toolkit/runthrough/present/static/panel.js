// Shows the regions that the kernel draws, and tells it what was chosen. One question is open at a time.
const TYPING_PAUSE = 350;

function render({ model, el }) {
  el.className = "rt inset wide mathjax_ignore";
  const panel = el.appendChild(Object.assign(document.createElement("div"), { className: "panel" }));
  const drawn = new Map();
  let [waiting, asking, timer, revealing] = [null, false, null, false];

  function replace(region, markup) {
    const focused = region.contains(document.activeElement) && document.activeElement;
    const [name, set] = [focused?.name, focused?.dataset?.set];
    const scrolled = [...region.querySelectorAll(".scrolls")].map((each) => [each.scrollLeft, each.scrollTop]);
    region.innerHTML = markup;
    region.querySelectorAll(".scrolls").forEach((each, n) => each.scrollTo(...(scrolled[n] ?? [0, 0])));
    const same = (each) => (name ? each.name === name : set && each.dataset.set === set);
    [...region.querySelectorAll("[name], [data-set]")].find(same)?.focus({ preventScroll: true });
    requestAnimationFrame(() => {
      for (const talk of region.querySelectorAll(".steps")) {
        talk.scrollTop = (talk.querySelector(".focus")?.offsetTop ?? 0) - talk.clientHeight / 3;
      }
    });
  }

  function draw() {
    for (const [name, markup] of model.get("regions")) {
      if (!drawn.has(name)) {
        drawn.set(name, { region: panel.appendChild(Object.assign(document.createElement("div"), { className: name })) });
      }
      const each = drawn.get(name);
      if (each.markup === markup) continue;
      replace(each.region, (each.markup = markup));
      // What a cell opens may be below the fold, where the click would seem to have done nothing.
      if (name === "opened" && revealing) each.region.querySelector(".lines li")?.scrollIntoView({ block: "nearest" });
    }
  }

  function send() {
    if (waiting && !asking) {
      model.send(waiting);
      [waiting, asking] = [null, true];
    }
    panel.setAttribute("aria-busy", asking);
  }

  function choose(changes, pause = 0) {
    waiting = { ...waiting, ...changes };
    revealing = "column" in changes;
    panel.setAttribute("aria-busy", true);
    clearTimeout(timer);
    timer = setTimeout(send, pause);
  }

  function press(target) {
    const set = target.closest("[data-set]")?.dataset.set;
    const cell = target.closest("tr[data-rule] > td.cell");
    if (set) choose(JSON.parse(set));
    else if (cell) {
      const column = cell.closest("table").rows[0].cells[cell.cellIndex].dataset.column;
      choose({ rule: cell.parentElement.dataset.rule, column, verdict: "" });
    }
    return set || cell;
  }

  panel.addEventListener("click", ({ target }) => press(target));
  panel.addEventListener("keydown", (event) => {
    if (!["Enter", " "].includes(event.key) || !event.target.matches("[data-set]")) return;
    event.preventDefault();
    press(event.target);
  });
  panel.addEventListener("input", ({ target }) => {
    if (target.matches(".typed")) choose({ [target.name]: target.value }, TYPING_PAUSE);
  });
  panel.addEventListener("change", ({ target }) => {
    if (target.matches("[name]:not(.typed)")) choose({ [target.name]: target.value.trim() });
  });
  // JupyterLab would otherwise take Enter and single letters as its own commands.
  panel.dataset.lmSuppressShortcuts = "true";
  model.on("change:regions", draw);
  model.on("change:answered", () => {
    asking = false;
    send();
  });
  draw();
}

export default { render };
