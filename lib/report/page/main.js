// The page. Its address says what is shown: report.html#tab=passes&clock=measured&item=3

const TABS = {
  timeline: ["Timeline", timelineTab],
  kernels: ["Kernels", kernelsTab],
  graphs: ["Graphs", graphsTab],
  passes: ["Passes", passesTab],
  compare: ["Compare", compareTab],
  values: ["Values", valuesTab],
};

const page = {
  runs: Run.allIn(document),
  header: document.body.appendChild(html("header")),
  main: document.body.appendChild(html("main")),

  async go(changes) {
    const [run] = this.runs,
          asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    Object.assign(asked, changes);
    const offered = Object.keys(TABS).filter(
        (key) => run.parts.has(key === "values" ? "values.json" : "profile.json"));
    const tab = offered.includes(asked.tab) ? asked.tab : this.runs[1] ? "compare" : offered[0];
    const clock = run.clocks.includes(asked.clock) ? asked.clock : run.clocks[0];
    this.item = asked.item >>> 0;
    history.replaceState(null, "", `#${new URLSearchParams(clock ? {tab, clock} : {tab})}`);
    const {name, target} = await run.json("profile.json") ?? {name: "Values"};
    document.title = `${name}: ptoc report`;
    const tabs = Object.fromEntries(offered.map((key) => [key, TABS[key][0]]));
    const clocks = Object.fromEntries(run.clocks.map((key) => [key, key]));
    show(this.header, html("h1", {}, name), html("span", {class: "note"}, target),
        choices(tabs, tab, (key) => this.go({tab: key})),
        choices(clocks, clock, (key) => this.go({clock: key})));
    const drawing = (this.drawing = TABS[tab][1](run, clock, this));
    const content = await drawing.catch((error) => note(`This cannot be shown: ${error}`));
    if (drawing === this.drawing) show(this.main, content);
  },
};

window.onhashchange = () => page.go({});
const ready = page.go({});
