// A picture with points on it, at any zoom. (0, 0) is the centre of the top-left pixel.

import { html, svg } from "./dom.js";

const REACH = 14; // screen pixels within which a point can be picked up
const CLOSEST = 64; // screen pixels for one of the picture's

export class Stage {
  size = [1, 1];
  scale = 1;
  #origin = [0, 0];
  #marks = { points: [] };
  #framed = null; // the box that is kept in view, until the user moves the picture
  #image = html("img", { alt: "" });
  #lines = svg("path");
  #dots = svg("g", { class: "dots" });
  #notes = svg("g");

  constructor(element) {
    this.element = element;
    element.append(this.#image, svg("svg", {}, this.#lines, this.#dots, this.#notes));
    new ResizeObserver(() => this.#framed && this.#frame(this.#framed)).observe(element);
  }

  /** `size` is what the points refer to. The picture may be a smaller copy, or null. */
  setPicture(image, size) {
    image ??= html("img", { alt: "", hidden: "" });
    [image.width, image.height] = this.size = size;
    this.#image.replaceWith(image);
    this.#image = image;
    this.#place();
  }

  /** Takes `points` and, optionally, `contours`, `kindOf(index)`, `selected` and `labels`. */
  draw(marks = this.#marks) {
    const { points, contours = [], kindOf = () => "", selected, labels = [] } = (this.#marks = marks);
    const places = points.map((point) => point && this.#toScreen(point));
    const dots = this.#dots.children;
    while (dots.length > points.length) this.#dots.lastChild.remove();
    while (dots.length < points.length) this.#dots.append(svg("circle"));
    places.forEach((place, index) => {
      const [dot, kind] = [dots[index], place ? kindOf(index) : "absent"];
      if (dot.getAttribute("class") !== kind) dot.setAttribute("class", kind);
      if (place) [dot.cx.baseVal.value, dot.cy.baseVal.value] = place;
    });
    const joined = (index) => places[index] && kindOf(index) !== "missing";
    const line = (chain) =>
      chain.map((at, k) => (joined(at) ? `${joined(chain[k - 1]) ? "L" : "M"}${places[at]}` : ""));
    this.#lines.setAttribute("d", contours.flatMap(line).join(""));
    const notes = labels
      .filter(([index]) => places[index])
      .map(([index, text]) => svg("text", { x: places[index][0] + 11, y: places[index][1] - 10 }, text));
    if (places[selected]) {
      notes.push(svg("circle", { class: "halo", cx: places[selected][0], cy: places[selected][1] }));
    }
    this.#notes.replaceChildren(...notes);
    this.#sizeDots(places.filter(Boolean));
  }

  showAll() {
    this.#frame([-0.5, -0.5, this.size[0] - 0.5, this.size[1] - 0.5]);
  }

  /** Close on the points, but no further away than the whole picture. */
  showPoints() {
    const points = this.#marks.points.filter(Boolean);
    if (points.length < 3) return this.showAll();
    const [left, top, right, bottom] = bounds(points);
    const margin = 0.25 * Math.max(right - left, bottom - top, 8);
    this.#frame([
      Math.max(left - margin, Math.min(left, -0.5)),
      Math.max(top - margin, Math.min(top, -0.5)),
      Math.min(right + margin, Math.max(right, this.size[0] - 0.5)),
      Math.min(bottom + margin, Math.max(bottom, this.size[1] - 0.5)),
    ]);
  }

  get showsAll() {
    return String(this.#framed) === String([-0.5, -0.5, this.size[0] - 0.5, this.size[1] - 0.5]);
  }

  zoom(factor, about = [this.element.clientWidth / 2, this.element.clientHeight / 2]) {
    const scale = Math.min(Math.max(this.scale * factor, 100 / Math.max(...this.size)), CLOSEST);
    this.#origin = about.map((at, axis) => at - ((at - this.#origin[axis]) * scale) / this.scale);
    this.scale = scale;
    this.pan([0, 0]);
  }

  pan(by) {
    this.#origin = this.#origin.map((at, axis) => at + by[axis]);
    this.#framed = null;
    this.#place();
    this.draw();
  }

  /** Where on the stage a pointer event is. */
  locate(event) {
    const box = this.element.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  toPicture(place) {
    return place.map((at, axis) => (at - this.#origin[axis]) / this.scale - 0.5);
  }

  /** The index of the nearest point within reach, or null. */
  pointAt([x, y], reach = REACH) {
    let nearest = null;
    this.#marks.points.forEach((point, index) => {
      const place = point && this.#toScreen(point);
      const distance = place ? Math.hypot(place[0] - x, place[1] - y) : Infinity;
      if (distance < reach) [nearest, reach] = [index, distance];
    });
    return nearest;
  }

  #toScreen(point) {
    return point.map((at, axis) => (at + 0.5) * this.scale + this.#origin[axis]);
  }

  #frame(box) {
    const [left, top, right, bottom] = (this.#framed = box);
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width || !height) return;
    this.scale = Math.min(width / (right - left), height / (bottom - top), CLOSEST);
    this.#origin = [
      (width - (left + right + 1) * this.scale) / 2,
      (height - (top + bottom + 1) * this.scale) / 2,
    ];
    this.#place();
    this.draw();
  }

  #place() {
    const [x, y] = this.#origin;
    this.#image.style.transform = `translate(${x}px, ${y}px) scale(${this.scale})`;
    this.#image.classList.toggle("close", this.scale > 12);
  }

  /** Crowded points get smaller dots. */
  #sizeDots(places) {
    const [left, top, right, bottom] = bounds(places);
    const room = places.length < 8 ? Infinity : Math.hypot(right - left, bottom - top) / places.length ** 0.5;
    this.element.style.setProperty("--dot", `${Math.round(Math.min(Math.max(room / 9, 4), 9)) / 2}px`);
  }
}

function bounds(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}
