"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const options = (buttons) => ({
  displaylogo: false,
  typesetMath: false,
  responsive: buttons.length > 0,
  modeBarButtons: [["toImage", ...buttons]],
  toImageButtonOptions: { format: "svg", filename: "camus" },
});

function setUpPlot(holder) {
  const choice = holder.querySelector("select");
  const draw = () => {
    const figure = structuredClone(data.plots[holder.dataset.plot][choice?.selectedIndex ?? 0]);
    Plotly.newPlot(holder.querySelector(".figure"), figure.data, figure.layout, options([]));
  };
  choice?.addEventListener("change", draw);
  draw();
}

function unpack({ width, base64 }) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return width === 1 ? bytes : new Uint16Array(bytes.buffer);
}

function setUpMap(map) {
  const [viewChoice, typeChoice] = ["map-view", "map-type"].map((id) => document.getElementById(id));
  const [guesses, confidence] = [map.guesses, unpack(map.confidence.percent)];
  const guessed = Array.from(unpack(guesses.codes), (code) => map.entries[guesses.legend[code]]);
  const points = (cells, marker, title, rest) => ({
    type: "scatter",
    mode: "markers",
    x: cells.map((cell) => map.x[cell]),
    y: cells.map((cell) => map.y[cell]),
    marker: { size: map.size, ...marker },
    hoverinfo: "text",
    hovertext: cells.map((cell) => `${title(cell)}<br>Best guess: ${guessed[cell].name}, confidence ${confidence[cell]}%`),
    showlegend: false,
    ...rest,
  });

  function byCategory(view, cells) {
    const codes = unpack(view.codes);
    const members = view.legend.map(() => []);
    cells.forEach((cell) => members[codes[cell]].push(cell));
    return view.legend
      .map((entry, code) => {
        const { name, short, colour } = map.entries[entry];
        const legend = { name: short, showlegend: true, legendrank: code };
        return points(members[code], { color: colour }, () => `${view.title}: ${name}`, legend);
      })
      .filter((trace) => trace.x.length)
      .sort((first, second) => second.x.length - first.x.length); // rare types on top
  }

  function byNumber(view, cells) {
    const percent = unpack(view.percent);
    const marker = { ...structuredClone(map.numbers), color: cells.map((cell) => percent[cell] / 100) };
    marker.colorbar.title.text = view.title;
    return [points(cells, marker, (cell) => `${view.title}: ${percent[cell]}%`)];
  }

  function draw() {
    const view = map.views[viewChoice.selectedIndex];
    const [shown, dimmed] = [[], []];
    guessed.forEach((type, cell) => (!typeChoice.value || type.raw === typeChoice.value ? shown : dimmed).push(cell));
    const background = points(dimmed, { color: "#edf0f3" }, () => "", { hoverinfo: "skip" });
    const traces = [background, ...(view.codes ? byCategory : byNumber)(view, shown)];
    Plotly.react("map-figure", traces, structuredClone(map.layout), options(["zoom2d", "pan2d", "resetScale2d"]));
  }

  for (const link of document.querySelectorAll("a[data-type]")) {
    link.addEventListener("click", () => {
      typeChoice.value = link.dataset.type;
      draw();
    });
  }
  viewChoice.addEventListener("change", draw);
  typeChoice.addEventListener("change", draw);
  draw();
}

function sortBy(heading) {
  const numeric = heading.classList.contains("n");
  const sorted = heading.getAttribute("aria-sort");
  const descending = sorted ? sorted === "ascending" : numeric;
  const body = heading.closest("table").tBodies[0];
  const key = (row) => (numeric ? row.cells[heading.cellIndex].dataset.value : row.cells[heading.cellIndex].textContent.trim());
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  // Empty cells go last in both directions.
  const order = (a, b) => !a - !b || (descending ? compare(b, a) : compare(a, b));
  body.append(...[...body.rows].sort((first, second) => order(key(first), key(second))));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

for (const heading of document.querySelectorAll("th")) heading.addEventListener("click", () => sortBy(heading));
if (data.map) setUpMap(data.map);
document.querySelectorAll(".plot").forEach(setUpPlot);
