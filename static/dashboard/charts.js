// Draws the charts that tachisto/reports/charts.py describes, as plain SVG. It has no imports,
// because the HTML report carries it inline.

const THEMES = {
  light: { name: "light", text: "#111827", muted: "#5b6472", grid: "#e9ecf0", paper: "#ffffff" },
  dark: { name: "dark", text: "#eef0f3", muted: "#a3abb8", grid: "#283242", paper: "#161e2c" },
};
const FONT = "Inter, Helvetica, Arial, sans-serif";
const SYMBOLS = {
  circle: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0z",
  square: "M-3.6 -3.6h7.2v7.2h-7.2z",
  diamond: "M0 -5L5 0L0 5L-5 0z",
  "triangle-up": "M0 -5L4.8 3.4H-4.8z",
  "triangle-down": "M0 5L4.8 -3.4H-4.8z",
};
const DASHES = { solid: "none", dash: "7 4", dot: "2 3", dashdot: "7 3 2 3" };
const PERCENT_TICKS = [0, 0.25, 0.5, 0.75, 1].map((fraction) => [fraction, `${100 * fraction}%`]);
const LEFT_MARGIN_PX = 58;
const PANEL_GAP_PX = 22;
const MAX_LABEL_LENGTH = 32;
const DENSE_POINT_COUNT = 30;
const DOWNLOAD_WIDTH_PX = 1000;

function createSvgElement(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) {
    element.setAttribute(key, typeof value === "number" ? Math.round(value * 100) / 100 : value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Replaces control characters, which are invalid in SVG, and truncates to `maxLength`. */
function truncateLabel(content, maxLength = MAX_LABEL_LENGTH) {
  const characters = [...content.replace(/[\p{Cc}\uFFFE\uFFFF]/gu, " ")];
  return characters.length > maxLength
    ? `${characters.slice(0, maxLength - 1).join("")}…`
    : characters.join("");
}

const measurementContext = Object.assign(document.createElement("canvas").getContext("2d"), {
  font: `12px ${FONT}`,
});
const measureLabelWidth = (content) => measurementContext.measureText(truncateLabel(content)).width;
const createLine = (x1, y1, x2, y2, attributes = {}) =>
  createSvgElement("line", { x1, y1, x2, y2, ...attributes });
const getStrokeAttributes = (series, theme) => ({
  stroke: series[theme.name],
  "stroke-width": 2,
  "stroke-dasharray": DASHES[series.dash],
});

function createText(content, x, y, anchor, rotationDegrees = 0, attributes = {}) {
  const rotation = rotationDegrees ? { transform: `rotate(${rotationDegrees} ${x} ${y})` } : {};
  return (
    content && createSvgElement("text", { x, y, "text-anchor": anchor, ...rotation, ...attributes }, content)
  );
}

function createMarker(series, theme, x, y, scale = 1) {
  const [symbol, openSuffix] = series.symbol.split(/(-open)$/);
  const colour = series[theme.name];
  const transform = `translate(${x.toFixed(2)} ${y.toFixed(2)}) scale(${scale})`;
  return createSvgElement("path", {
    d: SYMBOLS[symbol],
    transform,
    fill: openSuffix ? theme.paper : colour,
    stroke: colour,
    "stroke-width": openSuffix ? 1.5 : 0.5,
  });
}

function createLegend(entries, theme, width) {
  let [x, y] = [0, 12];
  const elements = entries.map((series) => {
    const entryWidth = 50 + measureLabelWidth(series.label);
    if (x && x + entryWidth > width) [x, y] = [0, y + 20];
    const left = x + 2;
    x += entryWidth;
    return [
      series.dash && createLine(left, y, left + 26, y, getStrokeAttributes(series, theme)),
      createMarker(series, theme, left + 13, y),
      createText(truncateLabel(series.label), left + 32, y + 4, "start", 0, { fill: theme.text }),
    ];
  });
  return { elements, height: entries.length ? y + 18 : 6 };
}

/** Returns the y axis's maximum, and its ticks as [value, label] pairs. */
function computeYAxis(view) {
  if (view.percent) return { yMax: 1, yTicks: PERCENT_TICKS };
  const points = view.panels.flatMap(([, lines]) => lines.flatMap((series) => series.points));
  const maxValue = points.reduce((max, point) => Math.max(max, point.high ?? point.y), 1);
  const unit = 10 ** Math.floor(Math.log10(maxValue / 4));
  const step = [1, 2, 5, 10].find((multiplier) => 4 * multiplier * unit >= maxValue) * unit;
  const values = Array.from({ length: Math.ceil(maxValue / step) + 1 }, (_, index) => index * step);
  return { yMax: values.at(-1), yTicks: values.map((value) => [value, value.toLocaleString("en")]) };
}

/** Returns the panel grid for `width`, and the space for titles and tick labels, in px. */
function computeLayout(view, width) {
  const panelCount = view.panels.length;
  const ticks = view.ticks ?? [];
  const maxColumns = Math.max(1, Math.floor((width - LEFT_MARGIN_PX) / Math.max(140, 30 * ticks.length)));
  const rows = Math.ceil(panelCount / Math.min(view.columns ?? panelCount, maxColumns));
  const columns = Math.ceil(panelCount / rows);
  const maxPanelWidth = view.ticks ? Math.max(320, 130 * ticks.length) : Infinity;
  const panelWidth = Math.min(
    (width - LEFT_MARGIN_PX - 16 - PANEL_GAP_PX * (columns - 1)) / columns,
    maxPanelWidth,
  );
  const labelWidths = ticks.map(measureLabelWidth);
  const tickSpacing = panelWidth / ticks.length;
  const isSlanted = labelWidths.some(
    (labelWidth, index) => index && labelWidth + labelWidths[index - 1] + 12 > 2 * tickSpacing,
  );
  const titleHeight = view.panels.some(([title]) => title) ? 30 : 8;
  const labelHeight = isSlanted ? 22 + 0.71 * Math.max(...labelWidths) : 24;
  const panelHeight = rows > 1 ? Math.min(view.height, 200) : view.height;
  const rowHeight = titleHeight + panelHeight + labelHeight + (view.x_title ? 24 : 0);
  return {
    rows,
    columns,
    panelWidth,
    panelHeight,
    tickSpacing,
    isSlanted,
    titleHeight,
    labelHeight,
    rowHeight,
  };
}

function createAxes(view, layout, theme, yTicks, scaleX, scaleY, isFirstColumn) {
  const { panelWidth, panelHeight, isSlanted } = layout;
  const guide = { stroke: theme.muted, "stroke-dasharray": DASHES.dot };
  const labelStride = Math.ceil(11 / layout.tickSpacing);
  const ticks =
    view.ticks?.map((tick, index) => [index, index % labelStride ? "" : truncateLabel(tick)]) ??
    PERCENT_TICKS;
  // Centred, one panel's 100% would overlap the next one's 0%.
  const getAnchor = (value) => (!view.ticks && layout.columns > 1 && value === 1 ? "end" : "middle");
  return [
    createSvgElement(
      "g",
      { stroke: theme.grid },
      yTicks.map(([value]) => createLine(0, scaleY(value), panelWidth, scaleY(value))),
    ),
    !view.ticks &&
      createSvgElement(
        "g",
        { stroke: theme.grid },
        PERCENT_TICKS.map(([value]) => createLine(scaleX(value), 0, scaleX(value), panelHeight)),
      ),
    !view.ticks && createLine(0, panelHeight, panelWidth, 0, guide),
    view.rule && createLine(0, scaleY(view.rule), panelWidth, scaleY(view.rule), guide),
    ticks.map(([index, tick]) =>
      isSlanted
        ? createText(tick, scaleX(index) + 4, panelHeight + 14, "end", -45)
        : createText(tick, scaleX(index), panelHeight + 18, getAnchor(index)),
    ),
    createText(
      truncateLabel(view.x_title, 48),
      panelWidth / 2,
      panelHeight + layout.labelHeight + 13,
      "middle",
    ),
    isFirstColumn && yTicks.map(([value, label]) => createText(label, -7, scaleY(value) + 4, "end")),
    isFirstColumn && createText(view.y_title, 12 - LEFT_MARGIN_PX, panelHeight / 2, "middle", -90),
  ];
}

/**
 * Returns a series' line and error bars, and separately its points, which are drawn above all
 * lines.
 */
function plotSeries(series, theme, scaleX, scaleY, isInteractive) {
  const { points } = series;
  const isDense = points.length > DENSE_POINT_COUNT;
  const errorBars = points.map(({ x, y, low, high, x_range: range }) => [
    low !== null && createLine(scaleX(x), scaleY(low), scaleX(x), scaleY(high)),
    range && createLine(scaleX(range[0]), scaleY(y), scaleX(range[1]), scaleY(y)),
  ]);
  const opacity = isDense ? 0.2 : points[0].x_range ? 0.3 : 0.55;
  const path = points.map(({ x, y }) => `${scaleX(x).toFixed(2)},${scaleY(y).toFixed(2)}`).join(" ");
  const lineLayer = [
    createSvgElement("g", { stroke: series[theme.name], "stroke-width": 1.3, opacity }, errorBars),
    series.dash &&
      createSvgElement("polyline", { points: path, fill: "none", ...getStrokeAttributes(series, theme) }),
  ];
  const pointLayer = points.map(({ x, y, href, text: lines }) => {
    const marker = createMarker(series, theme, scaleX(x), scaleY(y), isDense ? 0.75 : 1);
    if (!isInteractive) return marker;
    const label = {
      class: "d-point",
      "aria-label": lines.map((content) => truncateLabel(content, 80)).join("\n"),
    };
    const hitArea = createSvgElement("circle", {
      cx: scaleX(x),
      cy: scaleY(y),
      r: isDense ? 4 : 6,
      fill: "transparent",
    });
    const roleAttributes = href ? { href, tabindex: isDense ? -1 : 0 } : { role: "img" };
    return createSvgElement(href ? "a" : "g", { ...label, ...roleAttributes }, hitArea, marker);
  });
  return { lineLayer, pointLayer };
}

/** `isInteractive` adds links and tooltips, which downloads omit. */
function createFigure(chart, view, theme, availableWidth, isInteractive) {
  const layout = computeLayout(view, availableWidth);
  const width = Math.round(
    LEFT_MARGIN_PX + 16 + layout.columns * (layout.panelWidth + PANEL_GAP_PX) - PANEL_GAP_PX,
  );
  const legend = createLegend(view.legend, theme, width);
  const { yMax, yTicks } = computeYAxis(view);
  const scaleX = (x) => (view.ticks ? (x + 0.5) * layout.tickSpacing : x * layout.panelWidth);
  const scaleY = (y) => layout.panelHeight * (1 - y / yMax);
  const panels = view.panels.map(([title, lines], index) => {
    const [row, column] = [Math.floor(index / layout.columns), index % layout.columns];
    const left = LEFT_MARGIN_PX + column * (layout.panelWidth + PANEL_GAP_PX);
    const plots = lines.map((series) => plotSeries(series, theme, scaleX, scaleY, isInteractive));
    const heading = { fill: theme.text, "font-size": 13, "font-weight": 600 };
    return createSvgElement(
      "g",
      {
        transform: `translate(${left.toFixed(2)} ${legend.height + row * layout.rowHeight + layout.titleHeight})`,
      },
      createText(
        truncateLabel(title, Math.floor(layout.panelWidth / 6.5)),
        layout.panelWidth / 2,
        -12,
        "middle",
        0,
        heading,
      ),
      createAxes(view, layout, theme, yTicks, scaleX, scaleY, column === 0),
      plots.map(({ lineLayer }) => lineLayer),
      plots.map(({ pointLayer }) => pointLayer),
    );
  });
  const footer = [chart.error_bars && `Error bars: ${chart.error_bars}`, chart.stamp].filter(Boolean);
  const height = Math.ceil(legend.height + layout.rows * layout.rowHeight + 14 * footer.length);
  return createSvgElement(
    "svg",
    {
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      "font-family": FONT,
      "font-size": 12,
      fill: theme.muted,
    },
    createSvgElement("rect", { width, height, fill: theme.paper }),
    legend.elements,
    panels,
    // The footer is inside the SVG, so that downloads and screenshots include it.
    footer.map((content, index) =>
      createText(content, width - 2, height - 3 - 14 * index, "end", 0, { "font-size": 11 }),
    ),
  );
}

function downloadFile(content, type, name) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

const tooltip = Object.assign(document.createElement("div"), { className: "d-tooltip", hidden: true });

function updateTooltip({ type, target }) {
  const point = ["pointerover", "focusin"].includes(type) && target.closest(".d-point");
  tooltip.hidden = !point;
  if (!point) return;
  tooltip.textContent = point.getAttribute("aria-label");
  const { left, right, top } = point.getBoundingClientRect();
  const fitsOnRight = right + 8 + tooltip.offsetWidth < document.documentElement.clientWidth;
  tooltip.style.left = `${scrollX + (fitsOnRight ? right + 8 : left - 8 - tooltip.offsetWidth)}px`;
  tooltip.style.top = `${scrollY + top - tooltip.offsetHeight / 2}px`;
}

/** Adds the selected layout to the report's download link, the switches and the page's URL. */
function storeLayoutInLinks(name) {
  const links = document.querySelectorAll(".d-switches a, .d-choices a");
  if (!links.length) return; // The downloaded report has none.
  const addLayout = (href) => {
    const url = new URL(href);
    url.searchParams.set("layout", name);
    return url;
  };
  for (const link of links) link.href = addLayout(link.href);
  history.replaceState(null, "", addLayout(location.href));
}

function mountChart(card, chart) {
  const container = card.querySelector(".d-plot");
  const buttons = card.querySelectorAll("[data-view]");
  let view = chart.views[chart.initial_view];
  let renderKey = "";

  function renderChart() {
    const theme = THEMES[document.documentElement.classList.contains("dark") ? "dark" : "light"];
    const [previousKey, width] = [renderKey, Math.max(container.clientWidth, 240)];
    renderKey = `${view.name} ${theme.name} ${width}`;
    if (renderKey === previousKey) return;
    container.replaceChildren(createFigure(chart, view, theme, width, true));
    container.style.minHeight = "";
  }

  for (const button of buttons) {
    button.addEventListener("click", () => {
      view = chart.views[button.dataset.view];
      buttons.forEach((other) => other.setAttribute("aria-pressed", other === button));
      storeLayoutInLinks(view.name);
      renderChart();
    });
  }
  for (const type of ["pointerover", "pointerleave", "focusin", "focusout"])
    container.addEventListener(type, updateTooltip);
  card.querySelector("[data-download=svg]").addEventListener("click", () => {
    const svg = createFigure(
      chart,
      view,
      THEMES.light,
      view.ticks ? DOWNLOAD_WIDTH_PX : Math.min(400 * view.panels.length, DOWNLOAD_WIDTH_PX),
      false,
    );
    downloadFile(new XMLSerializer().serializeToString(svg), "image/svg+xml", `${chart.name}.svg`);
  });
  card
    .querySelector("[data-download=csv]")
    .addEventListener("click", () => downloadFile(chart.csv, "text/csv", `${chart.name}.csv`));

  renderChart();
  // Records the time just after the first paint.
  requestAnimationFrame(() => setTimeout(() => (card.dataset.drawn = performance.now())));
  new MutationObserver(renderChart).observe(document.documentElement, { attributeFilter: ["class"] });
  new ResizeObserver(() => requestAnimationFrame(renderChart)).observe(container);
}

const charts = JSON.parse(document.getElementById("charts").textContent);
document.body.append(tooltip);
document.querySelectorAll("[data-chart]").forEach((card) => mountChart(card, charts[card.dataset.chart]));
