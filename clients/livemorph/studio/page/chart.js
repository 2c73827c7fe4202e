// A line chart whose y axis starts at zero.

import { html, svg } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [42, 8, 8, 22];

/** `series` holds lists of [x, y]. `most` is the top of the y axis, if that is fixed. */
export function lineChart(element, series, { most, xLabel, yLabel, empty }) {
  const all = series.flat();
  if (!all.length) return element.replaceChildren(html("p", { class: "empty" }, empty));
  const { clientWidth: width, clientHeight: height } = element;
  const xs = all.map(([x]) => x);
  const [first, last] = [Math.min(...xs), Math.max(...xs)];
  const top = most ?? roundUp(Math.max(...all.map(([, y]) => y), 1));
  const toX = (x) => LEFT + (last > first ? (x - first) / (last - first) : 0.5) * (width - LEFT - RIGHT);
  const toY = (y) => TOP + (1 - y / top) * (height - TOP - BOTTOM);

  const grid = [0, top / 2, top].flatMap((y) => [
    svg("line", { x1: LEFT, x2: width - RIGHT, y1: toY(y), y2: toY(y) }),
    svg("text", { x: LEFT - 8, y: toY(y) + 4, "text-anchor": "end" }, yLabel(y)),
  ]);
  const ends = last > first ? [[first, "start"], [last, "end"]] : [[first, "middle"]];
  const labels = ends.map(([x, anchor]) =>
    svg("text", { x: toX(x), y: height - 4, "text-anchor": anchor }, xLabel(x)),
  );
  const curves = series.map((values, number) => {
    const places = values.map(([x, y]) => [toX(x), toY(y)]);
    const floor = [[toX(last), toY(0)], [toX(first), toY(0)]];
    const dots = (series.length > 1 || values.length > 40 ? [] : values).map(([x, y]) =>
      svg("circle", { cx: toX(x), cy: toY(y), r: 3 }, svg("title", {}, `${xLabel(x)}: ${yLabel(y)}`)),
    );
    const area = svg("polygon", { points: [...places, ...floor].join(" ") });
    return svg("g", { class: `series-${number}` }, area, svg("polyline", { points: places.join(" ") }), ...dots);
  });
  element.replaceChildren(svg("svg", { role: "img" }, ...grid, ...labels, ...curves.reverse()));
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 4, 6, 10].find((step) => step * unit >= value);
}
