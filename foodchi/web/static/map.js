// Draws each dish map on a canvas. Names reach the page only through fillText and textContent.
"use strict";

const MOST_LABELS = 45, MOST_MATCHES = 8, NEIGHBOURS = 14, DEEPEST_ZOOM = 60, MARGIN = 28, REACH = 16;
const ARROWS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
// Related families are shades of one hue: meat is red, grain yellow, greens green, the sea blue, sweets purple.
const HUES = {
  20: "pork beef lamb poultry",
  55: "casserole hotpot sandwich pizza",
  85: "pasta noodles rice congee",
  115: "dumpling bun pancake egg",
  150: "vegetable salad tofu pickle",
  195: "soup sauce drink",
  250: "seafood fish",
  300: "bread pastry cookie snack",
  345: "cake dessert candy",
};
const COLOURS = new Map(
  Object.entries(HUES).flatMap(([hue, names]) =>
    names.split(" ").map((name, n) => [name, `oklch(${[0.62, 0.79, 0.46, 0.7][n]} ${n < 3 ? 0.17 : 0.08} ${hue})`]),
  ),
);

const colour = (family) => COLOURS.get(family) ?? "#948c82";
const squeezed = (text) => text.toLowerCase().replace(/[\s'-]/g, "");
const fullName = (dish) => (dish.translation ? `${dish.name} (${dish.translation})` : dish.name);
const brief = (dish) => (fullName(dish).length <= 26 ? fullName(dish) : dish.name.replace(/(.{30}).+/u, "$1…"));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

class DishMap {
  constructor(root) {
    this.part = (name) => root.querySelector(`[data-part="${name}"]`);
    // Most liked first, with x and y from 0 to 1.
    this.dishes = JSON.parse(this.part("dishes").textContent);
    this.dishPath = root.dataset.dishPath;
    this.canvas = this.part("canvas");
    this.view = { x: 0.5, y: 0.5, zoom: 1 };
    this.lit = this.dishes;
    this.addLegend();
    this.listen();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    const named = this.dishes.find((dish) => dish.name === root.dataset.focus);
    if (named) this.goTo(named);
  }

  addLegend() {
    const families = new Set(this.dishes.map((dish) => dish.family));
    for (const family of [...[...COLOURS.keys()].filter((name) => families.delete(name)), ...families]) {
      const dot = element("span", { className: "dot" });
      dot.style.background = colour(family);
      const button = element("button", { className: "chip", ariaPressed: "false", value: family }, dot, family);
      button.onclick = () => {
        this.family = this.family === family ? null : family;
        this.filter();
      };
      this.part("legend").append(button);
    }
  }

  listen() {
    const { canvas } = this;
    const offset = (event) => [event.offsetX, event.offsetY];
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.held = offset(event);
      this.choose(this.nearest(...this.held));
    };
    canvas.onpointerup = canvas.onpointercancel = () => (this.held = null);
    canvas.onpointermove = (event) => {
      if (!this.held) return this.choose(this.nearest(...offset(event)) ?? this.chosen);
      this.pan(event.offsetX - this.held[0], event.offsetY - this.held[1]);
      this.held = offset(event);
    };
    canvas.ondblclick = (event) => this.zoomBy(2, ...offset(event));
    canvas.onwheel = (event) => {
      // Fully zoomed out, the wheel scrolls the page as usual.
      if (event.deltaY < 0 || this.view.zoom > 1) event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 400), ...offset(event));
    };
    canvas.onkeydown = (event) => {
      const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
      if (event.ctrlKey || event.metaKey || !(factor || ARROWS[event.key])) return;
      event.preventDefault();
      if (factor) this.zoomBy(factor);
      else this.pan(...ARROWS[event.key]);
    };
    this.part("in").onclick = () => this.zoomBy(1.5);
    this.part("out").onclick = () => this.zoomBy(1 / 1.5);
    this.part("all").onclick = () => this.zoomBy(0);
    this.part("search").oninput = () => this.filter();
    this.part("search").onkeydown = (event) => {
      if (event.key === "Enter" && this.lit.length) this.goTo(this.lit[0]);
    };
  }

  filter() {
    const wanted = squeezed(this.part("search").value);
    const named = (dish) => [dish.name, dish.translation, dish.pinyin].some((name) => squeezed(name).includes(wanted));
    this.lit = this.dishes.filter((dish) => named(dish) && (!this.family || dish.family === this.family));
    for (const button of this.part("legend").children) button.ariaPressed = String(button.value === this.family);
    const buttons = this.lit
      .slice(0, wanted ? MOST_MATCHES : 0)
      .map((dish) => element("button", { className: "chip", onclick: () => this.goTo(dish) }, fullName(dish)));
    this.part("matches").replaceChildren(...(this.lit.length ? buttons : ["No dish on the map matches."]));
    this.draw();
  }

  // Pixels for one unit of the map, across and down.
  get scale() {
    return [this.canvas.clientWidth, this.canvas.clientHeight].map((size) => (size - 2 * MARGIN) * this.view.zoom);
  }

  // A function from a dish to its pixel.
  get placer() {
    const [across, down] = this.scale, { clientWidth, clientHeight } = this.canvas, { x, y } = this.view;
    return (dish) => [clientWidth / 2 + (dish.x - x) * across, clientHeight / 2 + (dish.y - y) * down];
  }

  nearest(x, y) {
    const place = this.placer;
    let best, least = REACH;
    for (const dish of this.lit) {
      const [left, top] = place(dish), distance = Math.hypot(left - x, top - y);
      if (distance < least) [best, least] = [dish, distance];
    }
    return best;
  }

  choose(dish) {
    if (dish === this.chosen) return;
    this.chosen = dish;
    this.part("tip").replaceChildren(...(dish ? this.describe(dish) : []));
    this.draw();
  }

  describe(dish) {
    const link = { href: this.dishPath + encodeURIComponent(dish.name) };
    const name = this.dishPath ? element("a", link, fullName(dish)) : fullName(dish);
    const facts = ` ${dish.family}, liked by ${dish.users.toLocaleString("en")}`;
    return [name, element("span", { className: "soft" }, facts)];
  }

  // Zooms in until the dish's nearest neighbours fill the view.
  goTo(dish) {
    const distances = this.dishes.map(({ x, y }) => Math.hypot(x - dish.x, y - dish.y)).sort((a, b) => a - b);
    const radius = distances[Math.min(NEIGHBOURS, distances.length - 1)];
    this.view = { x: dish.x, y: dish.y, zoom: Math.min(Math.max(0.35 / radius, 1), DEEPEST_ZOOM) };
    this.choose(dish);
    this.draw();
  }

  pan(right, down) {
    const [across, along] = this.scale, edge = 0.5 / this.view.zoom ** 2;
    const inside = (value) => Math.min(Math.max(value, edge), 1 - edge);
    this.view.x = inside(this.view.x - right / across);
    this.view.y = inside(this.view.y - down / along);
    this.draw();
  }

  // Keeps the point at (x, y) where it is.
  zoomBy(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const zoom = Math.min(Math.max(this.view.zoom * factor, 1), DEEPEST_ZOOM), drift = 1 - zoom / this.view.zoom;
    this.view.zoom = zoom;
    this.pan((x - this.canvas.clientWidth / 2) * drift, (y - this.canvas.clientHeight / 2) * drift);
  }

  draw() {
    const { canvas } = this, pen = canvas.getContext("2d"), place = this.placer, lit = new Set(this.lit);
    canvas.classList.toggle("zoomed", this.view.zoom > 1);
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const room = Math.sqrt((canvas.clientWidth * canvas.clientHeight * this.view.zoom) / this.dishes.length);
    const smallest = Math.min(Math.max(room / 8, 1.8), 2.5 + Math.log2(this.view.zoom) / 2);
    pen.strokeStyle = getComputedStyle(canvas).backgroundColor;
    for (const dish of this.dishes.toReversed()) {
      pen.globalAlpha = lit.has(dish) || dish === this.chosen ? 1 : 0.12;
      pen.fillStyle = colour(dish.family);
      pen.beginPath();
      pen.arc(...place(dish), smallest * (1 + 1.5 * Math.sqrt(dish.users / this.dishes[0].users)), 0, 7);
      pen.fill();
      pen.stroke();
    }
    this.drawLabels(pen, place);
  }

  // The best-liked dishes in view get a label, unless it would cover another.
  drawLabels(pen, place) {
    const style = getComputedStyle(this.canvas), taken = [], { clientWidth, clientHeight } = this.canvas;
    Object.assign(pen, { globalAlpha: 1, font: `12px ${style.fontFamily}`, textAlign: "center", lineJoin: "round" });
    Object.assign(pen, { fillStyle: style.color, strokeStyle: style.color, lineWidth: 2 });
    if (this.chosen) {
      pen.beginPath();
      pen.arc(...place(this.chosen), 9, 0, 7);
      pen.stroke();
    }
    Object.assign(pen, { strokeStyle: style.backgroundColor, lineWidth: 3 });
    for (const dish of this.chosen ? [this.chosen, ...this.lit] : this.lit) {
      const [middle, y] = place(dish), text = brief(dish), half = pen.measureText(text).width / 2;
      const x = Math.min(Math.max(middle, half + 4), clientWidth - half - 4);
      const covers = (other) => Math.abs(other.x - x) < other.half + half + 10 && Math.abs(other.y - y) < 24;
      if (middle < 0 || middle > clientWidth || y < 24 || y > clientHeight || taken.some(covers)) continue;
      pen.strokeText(text, x, y - 12);
      pen.fillText(text, x, y - 12);
      if (taken.push({ x, y, half }) === MOST_LABELS) break;
    }
  }
}

for (const root of document.querySelectorAll(".map")) new DishMap(root);
