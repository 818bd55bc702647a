
export default {
  render({ model, el }) {
    el.className = "rt inset wide mathjax_ignore";
    el.innerHTML = model.get("markup");
    const show = flowGraph(el.querySelector(".flow-graph"), (selection) => {
      model.set("selection", selection);
      model.save_changes();
    });
    model.on("change:selection", () => show(model.get("selection")));
    show(model.get("selection"));
  },
};
