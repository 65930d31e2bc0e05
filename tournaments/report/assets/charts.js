"use strict";
// Line and bar charts. A line has a colour, a dash pattern and its agent's place at its end.

(() => {
  const DASHES = [[], [8, 3], [2, 3], [8, 3, 2, 3]];
  const SVG = "http://www.w3.org/2000/svg";
  const placeOf = (agent) => String(DATA.order.indexOf(agent) + 1 || "");
  let shown = [];

  function blankFigure(chart, options) {
    const figure = Bokeh.Plotting.figure({
      height: 290, sizing_mode: "stretch_width", toolbar_location: null, tools: [],
      x_axis_label: chart.x_title, y_axis_label: chart.y_title,
      background_fill_color: null, border_fill_color: null, outline_line_color: null,
      context_menu: null, ...options,
    });
    for (const axis of [...figure.xaxes, ...figure.yaxes]) {
      axis.setv({
        axis_line_color: null, major_tick_line_color: null, minor_tick_line_color: null,
        major_label_text_color: themed("soft"), axis_label_text_color: themed("soft"),
        axis_label_text_font_style: "normal", axis_label_text_font_size: "12px",
      });
      if (axis instanceof Bokeh.LinearAxis) {
        axis.formatter = new Bokeh.NumeralTickFormatter({ format: "0.[00]a" });
      }
    }
    figure.xgrid.grid_line_color = null;
    figure.ygrid.grid_line_color = themed("rule");
    return figure;
  }

  function sample(colour, dash) {
    const [picture, line] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
    Object.assign(picture.style, { width: "26px", height: "10px" });
    Object.assign(line.style, { stroke: colour, strokeWidth: 2.5, strokeDasharray: dash.join() });
    line.setAttribute("d", "M0 5h26");
    picture.append(line);
    return picture;
  }

  // The heights of the labels at the lines' ends, moved apart so that none covers another.
  function labelHeights(lines) {
    const all = lines.flatMap(([, , y]) => y), gap = (Math.max(...all) - Math.min(...all)) / 18;
    const heights = lines.map(([, , y]) => y.at(-1));
    let floor = -Infinity;
    for (const index of [...heights.keys()].sort((a, b) => heights[a] - heights[b])) {
      floor = heights[index] = Math.max(heights[index], floor + gap);
    }
    return heights;
  }

  function lines(chart) {
    const figure = blankFigure(chart), legend = element("ul", "legend");
    const colours = themed("series").split(/\s+/), heights = labelHeights(chart.lines);
    const allCharted = chart.lines.every(([agent]) => DATA.charted.includes(agent));
    const renderers = chart.lines.map(([agent, x, y], index) => {
      const look = allCharted ? DATA.charted.indexOf(agent) : index;
      const colour = colours[look], dash = DASHES[look % DASHES.length];
      const name = DATA.names[agent], place = placeOf(agent);
      const source = new Bokeh.ColumnDataSource({ data: { x, y, name: x.map(() => name) } });
      figure.text({
        x: [x.at(-1)], y: [heights[index]], text: [place], x_offset: 4, text_color: colour,
        text_baseline: "middle", text_font_size: "12px", text_font_style: "bold",
      });
      legend.append(element("li", "", sample(colour, dash), element("b", "", place), ` ${name}`));
      const columns = { x: { field: "x" }, y: { field: "y" } };
      return figure.line({ ...columns, source, line_color: colour, line_dash: dash, line_width: 2 });
    });
    const tooltips = [["agent", "@name"], [chart.x_title, "@x{0,0}"], [chart.y_title, "@y{0,0.[0]}"]];
    figure.add_tools(new Bokeh.HoverTool({ renderers, tooltips, line_policy: "nearest" }));
    return [figure, legend];
  }

  function bars(chart) {
    const { labels, values } = chart, x = labels.map((_, index) => index);
    const figure = blankFigure(chart), every = x.length > 10 ? Math.ceil(x.length / 7) : 1;
    const source = new Bokeh.ColumnDataSource({ data: { x, labels, values } });
    figure.vbar({ x: { field: "x" }, top: { field: "values" }, width: 0.8, source, color: themed("up") });
    figure.xaxis.ticker = new Bokeh.FixedTicker({ ticks: x.filter((index) => index % every === 0) });
    figure.xaxis.major_label_overrides = new Map(labels.entries());
    figure.y_range.start = 0;
    const tooltips = [[chart.x_title, "@labels"], [chart.y_title, "@values{0.00}"]];
    figure.add_tools(new Bokeh.HoverTool({ tooltips }));
    return [figure, ""];
  }

  async function drawAll() {
    for (const view of await Promise.all(shown)) view.remove();
    shown = [...document.querySelectorAll("[data-chart]")].map((holder) => {
      const chart = DATA.charts[holder.dataset.chart], canvas = element("div");
      const [figure, legend] = (chart.lines ? lines : bars)(chart);
      canvas.role = "img";
      canvas.ariaLabel = `${chart.title}: ${chart.y_title} by ${chart.x_title}`;
      holder.replaceChildren(canvas, legend);
      return Bokeh.Plotting.show(figure, canvas);
    });
  }

  Bokeh.set_log_level("warn");
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
  drawAll();
})();
