// The dish map. ECharts draws, zooms and pans it, and this file pins a dish and shows its neighbours.
// On the server, the pinned dish and the view are kept in the address. The report has neither address nor server.
"use strict";

function drawMap(root) {
  const NEIGHBOURS = 6;
  const MAX_MATCHES = 8;
  const FAMILY_COLOURS = 10;
  const REACH_PIXELS = 24;
  const PIXELS_PER_LABEL = 5000;
  const MIN_WIDE_PIXELS = 600;
  const MIN_SPAN_PERCENT = 0.5;
  const LABEL_PLACES = [2, 20, 38, 56].flatMap((distance) => ["top", "bottom", "right", "left"].map((position) => ({ position, distance })));
  const WHOLE = [0, 100, 0, 100];

  const part = (name) => root.querySelector(`[data-part="${name}"]`);
  const dishes = JSON.parse(part("dishes").textContent);
  const byName = new Map(dishes.map((dish) => [dish.name, dish]));
  const { searchAddress, dishAddress, choices } = root.dataset;
  const [plot, box] = [part("plot"), part("search")];
  const chart = startChart(plot);
  const families = largestFamilies();
  let pinned, family, searching;

  // Drawing

  function largestFamilies() {
    const sizes = new Map();
    for (const { family } of dishes) if (family) sizes.set(family, (sizes.get(family) ?? 0) + 1);
    return [...sizes.keys()].sort((a, b) => sizes.get(b) - sizes.get(a)).slice(0, FAMILY_COLOURS);
  }

  const palette = families.map((_, n) => colour(`s${n}`));
  const [grey, ink] = [colour("other-bar"), colour("ink")];
  const nameOf = (dish) => [dish.name, dish.translation].filter(Boolean).join(" · ");
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  const nearest = (among, cost) => among.map((dish) => [cost(dish), dish]).sort((a, b) => a[0] - b[0]).map(([, dish]) => dish);
  const neighboursOf = (dish) => nearest(dishes.filter((other) => other !== dish), (other) => distance(other, dish)).slice(0, NEIGHBOURS);

  const sizeOf = (dish) => 7 + 13 * Math.sqrt(dish.users / (dishes[0].users || 1));
  // A narrow map has room for one language, in short lines.
  const linesOf = (dish) =>
    plot.clientWidth >= MIN_WIDE_PIXELS ? [dish.name, dish.translation].filter(Boolean) : dish.name.match(/\S.{0,13}(?= |$)|\S+/g);
  const pixelsOf = (dish) => chart.convertToPixel("grid", [dish.x, dish.y]);

  // Gives each dish in turn a place for its label that covers no other label, and no dot of those `near` the pin.
  // Those may be labelled on any side and further off. Any other dish is labelled just above its dot, or not at all.
  function placeLabels(near, others) {
    const { BoundingRect } = echarts.graphic;
    const taken = near.map((dish) => new BoundingRect(...pixelsOf(dish).map((at) => at - sizeOf(dish) / 2), sizeOf(dish), sizeOf(dish)));
    const isFree = (rect) =>
      rect.x >= 0 && rect.y >= 0 && rect.x + rect.width <= plot.clientWidth && rect.y + rect.height <= plot.clientHeight &&
      !taken.some((other) => other.intersect(rect));
    // A neighbour's label that overlaps another is better than none.
    const places = new Map(near.map((dish) => [dish, LABEL_PLACES[0]]));
    for (const dish of [...near, ...others]) {
      const [[x, y], lines] = [pixelsOf(dish), linesOf(dish)];
      const width = 6 + Math.max(...lines.map((line) => echarts.format.getTextRect(line, "13px sans-serif").width));
      const height = 2 + 13 * lines.length;
      for (const place of near.includes(dish) ? LABEL_PLACES : LABEL_PLACES.slice(0, 1)) {
        const gap = sizeOf(dish) / 2 + place.distance;
        const corner = { top: [x - width / 2, y - gap - height], bottom: [x - width / 2, y + gap], right: [x + gap, y - height / 2], left: [x - gap - width, y - height / 2] };
        const rect = new BoundingRect(...corner[place.position], width, height);
        if (!isFree(rect)) continue;
        taken.push(rect);
        places.set(dish, place);
        break;
      }
    }
    return places;
  }

  function drawDots() {
    const near = pinned ? [pinned, ...neighboursOf(pinned)] : [];
    const isLit = (dish) => near.includes(dish) || !family || dish.family === family;
    const [others, edges] = [dishes.filter((dish) => !near.includes(dish)), view()];
    const named = others.filter((dish) => isLit(dish) && isInView(dish, edges)).slice(0, (plot.clientWidth * plot.clientHeight) / PIXELS_PER_LABEL);
    const places = placeLabels(near, named);
    const data = [...others, ...near.toReversed()].map((dish) => ({
      name: dish.name,
      value: [dish.x, dish.y],
      symbolSize: sizeOf(dish),
      itemStyle: {
        color: palette[families.indexOf(dish.family)] ?? grey,
        opacity: near.includes(dish) ? 1 : isLit(dish) ? 0.7 : 0.12,
        borderColor: ink,
        borderWidth: dish === pinned ? 3 : near.includes(dish) ? 1.5 : 0,
      },
      label: { show: places.has(dish), ...places.get(dish), fontWeight: near.includes(dish) ? 700 : 400 },
      labelLine: { show: places.get(dish)?.distance > LABEL_PLACES[0].distance, lineStyle: { color: ink } },
    }));
    chart.setOption({ series: [{ data }] });
  }

  function draw() {
    drawDots();
    for (const chip of part("legend").children) chip.setAttribute("aria-pressed", chip.textContent === family);
    part("help").hidden = Boolean(pinned);
    part("pinned").hidden = !pinned;
    if (!pinned) return;
    part("name").textContent = nameOf(pinned);
    part("facts").textContent = [pinned.family, `${pinned.users.toLocaleString("en")} ${pinned.users === 1 ? "fan" : "fans"}`].filter(Boolean).join(" · ");
    part("open")?.setAttribute("href", pageOf(pinned));
    part("neighbours").replaceChildren(...neighboursOf(pinned).map(pinButton));
  }

  function element(tag, className, text) {
    return Object.assign(document.createElement(tag), { className, textContent: text });
  }

  function pinButton(dish) {
    const button = element("button", "chip", nameOf(dish));
    button.addEventListener("click", () => {
      pin(dish, { zoomIn: true });
      (part("open") ?? plot).focus({ preventScroll: true });
    });
    return button;
  }

  function pageOf(dish) {
    return `${dishAddress}${encodeURIComponent(dish.name)}${choices && "?"}${choices}`;
  }

  // The view is the visible range of x and then of y, in percent.

  const view = () => chart.getOption().dataZoom.flatMap(({ start, end }) => [start, end]);

  function setView([left, right, bottom, top]) {
    chart.setOption({ dataZoom: [{ start: left, end: right }, { start: bottom, end: top }] });
  }

  function range(middle, size) {
    const width = Math.min(100, Math.max(MIN_SPAN_PERCENT, size));
    const start = Math.min(100 - width, Math.max(0, middle - width / 2));
    return [start, start + width];
  }

  // An axis runs a little past the outermost dishes, to leave room for labels.
  function axisFor(places) {
    const [low, high] = [Math.min(...places), Math.max(...places)];
    const margin = (high - low || 1) / 10;
    return { type: "value", min: low - margin, max: high + margin, show: false };
  }

  const axes = { x: axisFor(dishes.map(({ x }) => x)), y: axisFor(dishes.map(({ y }) => y)) };
  const percent = (dish, axis) => (100 * (dish[axis] - axes[axis].min)) / (axes[axis].max - axes[axis].min);

  function zoom(factor) {
    const [left, right, bottom, top] = view();
    const [x, y] = pinned ? [percent(pinned, "x"), percent(pinned, "y")] : [(left + right) / 2, (bottom + top) / 2];
    setView([...range(x, (right - left) / factor), ...range(y, (top - bottom) / factor)]);
    settle();
  }

  function settle() {
    drawDots();
    remember("replaceState");
  }

  function frame(dish) {
    const near = [dish, ...neighboursOf(dish)];
    setView(["x", "y"].flatMap((axis) => {
      const places = near.map((each) => percent(each, axis));
      const [low, high] = [Math.min(...places), Math.max(...places)];
      return range((low + high) / 2, 1.7 * (high - low));
    }));
  }

  function isInView(dish, [left, right, bottom, top]) {
    const [x, y] = [percent(dish, "x"), percent(dish, "y")];
    return left < x && x < right && bottom < y && y < top;
  }

  // Whether a dish's neighbours are too close to it on the screen to be told apart.
  function isCrowded(dish) {
    const [[x, y], [farX, farY]] = [dish, neighboursOf(dish).at(-1)].map(pixelsOf);
    return Math.hypot(x - farX, y - farY) < 2 * REACH_PIXELS;
  }

  function pin(dish, { zoomIn = false, how = "pushState" } = {}) {
    pinned = dish;
    if (dish && (zoomIn || isCrowded(dish) || !isInView(dish, view()))) frame(dish);
    searching?.abort();
    part("matches").replaceChildren();
    draw();
    remember(how);
    // On a phone, the pinned dish is shown under the map.
    if (dish) part("heading").scrollIntoView({ block: "nearest" });
  }

  // The address

  function remember(how) {
    if (!searchAddress) return;
    const address = new URL(location.href);
    const edges = view().map((edge) => Number(edge.toFixed(2))).join("_");
    for (const [name, value] of Object.entries({ dish: pinned?.name, family, view: edges !== WHOLE.join("_") && edges })) {
      if (value) address.searchParams.set(name, value);
      else address.searchParams.delete(name);
    }
    if (address.href !== location.href) history[how](null, "", address);
  }

  function recall() {
    const given = new URLSearchParams(searchAddress ? location.search : "");
    const edges = (given.get("view") ?? "").split("_").map(Number);
    pinned = byName.get(given.get("dish"));
    family = families.find((name) => name === given.get("family"));
    const hasView = edges.length === 4 && edges.every(Number.isFinite);
    setView(hasView ? edges : WHOLE);
    if (pinned && !hasView) frame(pinned);
    draw();
    // A shared address may hold any spelling of a name, or a dish that is not on the map.
    if (given.get("dish") && !pinned) {
      box.value = given.get("dish");
      pinBestMatch("replaceState");
    }
  }

  // Searching

  async function find(typed) {
    if (!searchAddress) {
      const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}|]/gu, "");
      return { found: dishes.filter((dish) => plain(dish.spellings).includes(plain(typed))).slice(0, MAX_MATCHES) };
    }
    const response = await fetch(`${location.origin}${searchAddress}?${new URLSearchParams({ q: typed, top: MAX_MATCHES })}`, searching);
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.detail);
    // A dish that is not on the map may have variants that are.
    const onMap = (match) => byName.get(match.dish) ?? dishes.find((dish) => dish.base_id === match.dish_id);
    const found = answer.dishes.map((match) => onMap(match) ?? { name: match.dish, translation: match.dish_en !== match.dish && match.dish_en });
    return { found: [...new Set(found)], isGuess: answer.guessed };
  }

  // Lists the matches for what is in the box, and returns the first if it is a true match.
  async function showMatches() {
    searching?.abort();
    searching = new AbortController();
    const say = (text, ...more) => part("matches").replaceChildren(...(text ? [element("span", "soft", text)] : []), ...more);
    if (!box.value.trim()) return say("");
    try {
      const { found, isGuess } = await find(box.value);
      const offer = (dish) => byName.has(dish.name)
        ? pinButton(dish)
        : Object.assign(element("a", "chip off", `${nameOf(dish)} (not on the map)`), { href: pageOf(dish) });
      say(!found.length ? "No dish has that name." : isGuess && "No dish has that name. Near it:", ...found.map(offer));
      return !isGuess && found[0];
    } catch (error) {
      if (error.name !== "AbortError") say(`The search failed: ${error.message}`);
    }
  }

  async function pinBestMatch(how) {
    const best = await showMatches();
    if (byName.has(best?.name)) pin(best, { zoomIn: true, how });
  }

  // Input

  function step(right, up) {
    const edges = view();
    if (!pinned) return pin(dishes.find((dish) => isInView(dish, edges)) ?? dishes[0]);
    const ahead = (dish) => (dish.x - pinned.x) * right + (dish.y - pinned.y) * up;
    // A dish that lies straight ahead counts as nearer than one off to the side.
    const [next] = nearest(dishes.filter((dish) => ahead(dish) > 0), (dish) => distance(dish, pinned) ** 2 / ahead(dish));
    if (next) pin(next, { how: "replaceState" });
  }

  const keys = {
    ArrowLeft: () => step(-1, 0),
    ArrowRight: () => step(1, 0),
    ArrowUp: () => step(0, 1),
    ArrowDown: () => step(0, -1),
    Enter: () => (pinned ? part("open")?.click() : step()),
    Escape: () => pin(undefined),
    "+": () => zoom(1.5),
    "=": () => zoom(1.5),
    "-": () => zoom(1 / 1.5),
  };

  function dishAt({ offsetX, offsetY }, reach) {
    const pixels = (dish) => {
      const [x, y] = pixelsOf(dish);
      return Math.hypot(x - offsetX, y - offsetY);
    };
    return nearest(dishes, pixels).slice(0, 1).find((dish) => pixels(dish) <= reach);
  }

  const label = { formatter: ({ name }) => linesOf(byName.get(name)).join("\n"), color: ink, opacity: 1, fontSize: 12, textBorderColor: colour("page"), textBorderWidth: 3 };
  const inside = { type: "inside", filterMode: "none", minSpan: MIN_SPAN_PERCENT, throttle: 40 };
  chart.setOption({
    grid: { top: 0, right: 0, bottom: 0, left: 0, outerBoundsMode: "none" },
    xAxis: axes.x,
    yAxis: axes.y,
    dataZoom: [{ ...inside, xAxisIndex: 0 }, { ...inside, yAxisIndex: 0 }],
    tooltip: { triggerOn: matchMedia("(hover: hover)").matches ? "mousemove" : "none", formatter: ({ name }) => nameOf(byName.get(name)) },
    series: [{ type: "scatter", progressive: 0, label }],
  });
  // Where a dot lies under another, or under a label, a click on its middle still means that dot.
  chart.on("click", ({ name, event }) => pin(dishAt(event, REACH_PIXELS / 4) ?? byName.get(name)));
  // A finger seldom lands on a dot, so a tap near one counts too.
  chart.getZr().on("click", (event) => event.target || pin(dishAt(event, REACH_PIXELS)));
  // Browsers limit how often the address may change, so it and the labels wait for a drag or a pinch to pause.
  let settling;
  chart.on("datazoom", () => {
    clearTimeout(settling);
    settling = setTimeout(settle, 150);
  });

  part("legend").append(...families.map((name, n) => {
    const chip = element("button", `chip family s${n}`, name);
    chip.addEventListener("click", () => {
      family = family === name ? undefined : name;
      draw();
      remember("replaceState");
    });
    return chip;
  }));
  part("in").addEventListener("click", () => zoom(1.5));
  part("out").addEventListener("click", () => zoom(1 / 1.5));
  part("all").addEventListener("click", () => {
    setView(WHOLE);
    pin(undefined);
  });
  plot.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  box.addEventListener("input", showMatches);
  box.addEventListener("keydown", (event) => {
    // An input method uses these keys to choose characters. Safari marks its last one only by the code 229.
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === "Enter") pinBestMatch("pushState");
    if (event.key === "ArrowDown") part("matches").querySelector(".chip")?.focus();
  });
  addEventListener("popstate", () => searchAddress && recall());
  recall();
  new ResizeObserver(drawDots).observe(plot);
}

document.querySelectorAll(".map").forEach(drawMap);
