// Every number shown is looked up in the panel's fields. See explorer.py.
for (const panel of document.querySelectorAll("[data-fields]")) {
  const fields = JSON.parse(panel.dataset.fields);
  const all = (selector) => panel.querySelectorAll(selector);
  const sliders = Object.fromEntries([...all("[data-slider]")].map((s) => [s.dataset.slider, s]));
  const now = (name) => fields[name][0].reduce((v, by) => v[sliders[by].value], fields[name][1]);
  const listed = (text) => text.split(" ").map((item) => item.split(":"));

  const show = () => {
    for (const node of all("[data-text]")) {
      const text = now(node.dataset.text);
      if (node.textContent !== text) node.textContent = text;
    }
    for (const node of all("[data-set]")) {
      for (const [attribute, name] of listed(node.dataset.set)) node.setAttribute(attribute, now(name));
    }
  };

  // A plot lists targets as axis:field, or axis:field:field for a start and a size.
  // Each slider moves to the position whose targets lie nearest the pointer.
  const follow = (plot, event) => {
    const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(plot.getScreenCTM().inverse());
    const distances = {};
    for (const [axis, name, size] of listed(plot.dataset.targets)) {
      const [[slider], starts] = fields[name];
      distances[slider] = starts.map((start, at) => {
        const end = start + (size ? fields[size][1][at] : 0);
        return (distances[slider]?.[at] ?? 0) + Math.max(start - pointer[axis], 0, pointer[axis] - end) ** 2;
      });
    }
    for (const [slider, each] of Object.entries(distances)) sliders[slider].value = each.indexOf(Math.min(...each));
    show();
  };

  for (const plot of all("[data-targets]")) {
    plot.addEventListener("pointerdown", (event) => {
      plot.setPointerCapture(event.pointerId);
      follow(plot, event);
    });
    plot.addEventListener("pointermove", (event) => {
      if (event.buttons || "hover" in plot.dataset) follow(plot, event);
    });
  }
  for (const button of all("[data-stop]")) {
    button.addEventListener("click", () => {
      sliders.stop.value = button.dataset.stop;
      show();
    });
  }
  panel.addEventListener("input", show);
  panel.classList.add("live");
}
