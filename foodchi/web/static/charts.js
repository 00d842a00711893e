// Draws the charts that charts.py describes. It also holds what the dish map shares with them.
"use strict";

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// Starts a chart that fills the element, whatever its size becomes.
function startChart(element) {
  const chart = echarts.init(element, null, { renderer: "svg" });
  new ResizeObserver(() => chart.resize()).observe(element);
  chart.setOption({
    animation: false,
    textStyle: { fontFamily: getComputedStyle(element).fontFamily },
    // ECharts draws this kind of tooltip itself, so crawled names never become HTML.
    tooltip: {
      renderMode: "richText",
      confine: true,
      backgroundColor: colour("card"),
      borderColor: colour("line"),
      textStyle: { color: colour("ink") },
    },
  });
  return chart;
}

function drawBars(element) {
  const { x_title, y_title, labels, series, positions, is_percent, is_trouble } = JSON.parse(element.dataset.chart);
  const style = is_percent ? { style: "percent", maximumFractionDigits: 1 } : { maximumFractionDigits: 4 };
  const exact = new Intl.NumberFormat("en", style).format;
  const short = new Intl.NumberFormat("en", { ...style, notation: "compact" }).format;
  const text = { color: colour("soft") };
  const names = Object.keys(series);
  const isWhole = !is_percent && Object.values(series).flat().every(Number.isInteger);
  const describe = ([{ dataIndex }]) => [
    `${x_title}: ${labels[dataIndex]}`,
    ...names.filter((name) => series[name][dataIndex] !== null).map((name) => `${name}: ${exact(series[name][dataIndex])}`),
  ].join("\n");

  startChart(element).setOption({
    color: [colour(is_trouble ? "bad" : "bar"), colour("other-bar")],
    grid: { top: names.length > 1 ? 36 : 12, right: 8, bottom: 0, left: 0 },
    legend: { show: names.length > 1, top: 0, textStyle: text },
    tooltip: { trigger: "axis", axisPointer: { type: "shadow" }, formatter: describe },
    xAxis: {
      ...(positions ? { type: "value", scale: true } : { type: "category", data: labels }),
      name: x_title,
      nameLocation: "middle",
      nameGap: 26,
      nameTextStyle: text,
      // Times may skip labels, but a reader cannot guess the label of a bin or a model.
      axisLabel: { ...text, showMaxLabel: !positions || null, ...(!positions && labels.length <= 16 && labelEvery(element, labels)) },
      axisLine: { onZero: false, lineStyle: { color: colour("line") } },
      splitLine: { show: false },
    },
    yAxis: {
      name: y_title,
      nameLocation: "middle",
      nameGap: 30,
      nameTextStyle: text,
      minInterval: isWhole ? 1 : 0,
      splitNumber: 4,
      axisLabel: { ...text, formatter: short },
      axisLine: { show: false, onZero: false },
      axisTick: { show: false },
      splitLine: { lineStyle: { color: colour("line") } },
    },
    series: names.map((name) => ({
      name,
      type: "bar",
      barMaxWidth: 44,
      data: series[name].map((value, n) => (positions ? [positions[n], value] : value)),
    })),
  });
}

function labelEvery(element, labels) {
  const pixelsPerCharacter = 7;
  const needed = labels.length * (Math.max(...labels.map((label) => label.length)) + 1) * pixelsPerCharacter;
  return { interval: 0, rotate: needed > element.clientWidth - 60 ? 45 : 0 };
}

document.querySelectorAll("[data-chart]").forEach(drawBars);
