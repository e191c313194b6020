// The page's sections. Each is drawn from the sources that the reader has chosen.

const KEPT = "kept";
const MOST_LISTED_GROUPS = 12;
const GROUP_TITLES = { gender: "Gender", region: "Region", age: "Age", text_origin: "Origin of the text" };

const leftAfter = (sources, step) => addUp([[0, 0], ...sources.map((source) => source.funnel.at(step))]);
const pooled = (sources, entriesOf) => merge(sources.flatMap((source) => entriesOf(source) ?? []));
const largest = (entries) => entries.toSorted((a, b) => b[2] - a[2]).slice(0, MOST_LISTED_GROUPS);

function overview(sources) {
  const [[rows, seconds], [keptRows, kept]] = [leftAfter(sources, 0), leftAfter(sources, -1)];
  const [speakers, keptSpeakers] = addUp(sources.map((source) => source.speakers));
  const stat = (name, value, detail) => el("div.panel.stat", {}, el("small", {}, name), el("b", {}, value), el("small", {}, detail));
  return [
    stat("Read", time(seconds), `${count(rows, "clip")} from ${count(sources.length, "source")}`),
    stat("Kept", time(kept), `${count(keptRows, "clip")}, ${percent(kept, seconds)} of the audio`),
    stat("Set aside", time(Math.max(0, seconds - kept)), count(rows - keptRows, "clip")),
    speakers && stat("Speakers kept", number(keptSpeakers), `of ${number(speakers)} known`),
  ];
}

function steps(sources) {
  const full = leftAfter(sources, 0)[1];
  const row = (step, n) => {
    const [rows, seconds] = leftAfter(sources, n);
    const lost = n && leftAfter(sources, n - 1)[0] - rows;
    const parts = sources.map((source) => {
      const [ownRows, own] = source.funnel[n];
      return [own, sourceColour(source), `${source.name}: ${time(own)}, ${count(ownRows, "clip")}`];
    });
    const drawn = bar([...parts, [full - seconds, "var(--line)"]], full);
    return [step, drawn, time(seconds), count(rows, "clip"), lost && el("span.lost", {}, `−${number(lost)}`)];
  };
  const notes = sources.flatMap((source) => source.notes.map((note) => el("li", {}, `${source.name}, ${note}`)));
  return [
    heading("What each step kept", "With the recipe ", el("code", {}, data.recipe), "."),
    el(
      "div.panel",
      {},
      barTable(data.steps.map(row)),
      sources.length > 1 && legend(sources.map((source) => [source.name, sourceColour(source)])),
      notes.length && el("ul.notes", {}, notes),
    ),
  ];
}

function listen(sources) {
  const names = new Set(sources.map((source) => source.name));
  const lost = pooled(sources, (source) => Object.entries(source.reasons).map(([reason, size]) => [reason, ...size]));
  const kinds = [[KEPT, ...leftAfter(sources, -1)], ...lost.toSorted((a, b) => b[1] - a[1])].filter(([, rows]) => rows);
  const total = leftAfter(sources, 0)[0];
  const list = el("div.clips");
  const choose = (chosen) => {
    const clips = data.clips.filter((clip) => clip.kind === chosen && names.has(clip.origin));
    buttons.forEach((button, n) => (button.ariaPressed = kinds[n][0] === chosen));
    const shown = clipCards(clips.toSorted((a, b) => a.score - b.score));
    fill(list, shown.length ? shown : el("p.panel.hint", {}, "The sample has none of these clips."));
    list.scrollTop = 0;
  };
  const buttons = kinds.map(([kind, rows, seconds]) =>
    el(
      "button",
      { onclick: () => choose(kind) },
      kind,
      el("small", {}, facts(count(rows, "clip"), seconds && time(seconds), percent(rows, total))),
      bar([[rows, kind === KEPT ? "var(--kept)" : "var(--lost)"]], total),
    ),
  );
  choose(kinds[0]?.[0]);
  return [
    heading("Listen", "A random sample for each outcome. Suspect words are marked; click a timed word to play from there."),
    el("div.listening", {}, el("div.panel.reasons", {}, buttons), list),
  ];
}

// Sources that were judged in different ways have a slider each.
function limit(sources) {
  const bySetting = Map.groupBy(sources.map((source) => source.verify).filter(Boolean), (verify) => verify.setting);
  return [...bySetting].map(([setting, surveys]) => limitSlider(setting, surveys));
}

function limitSlider(setting, surveys) {
  const entries = pooled(surveys, (survey) => survey.scores).toSorted((a, b) => a[0] - b[0]);
  const [passingRows, passing] = addUp(surveys.map((survey) => survey.passing));
  const limits = surveys.flatMap((survey) => survey.limits);
  const used = [...new Set([Math.min(...limits), Math.max(...limits)].map((value) => number(value, 2)))].join(" to ");
  const [checked, exempt] = [sum(entries.map((entry) => entry[1])), sum(surveys.map((survey) => survey.exempt))];
  const [chart, output] = [el("div"), el("output")];
  const show = (chosen) => {
    const passed = entries.map(([value, ...read]) => [value, ...read.slice(0, 2), ...(value <= chosen ? read.slice(0, 2) : [0, 0])]);
    const [, , , rows, seconds] = addUp(passed);
    const change = rows === passingRows ? "as many as" : `${number(Math.abs(rows - passingRows))} ${rows > passingRows ? "more" : "fewer"} than`;
    const amount = el("b", {}, `${count(rows, "clip")}, ${time(seconds)}`);
    const penalty = Math.max(...surveys.map((survey) => survey.end_penalty));
    const ends = penalty ? ` --set verify.end_penalty=${penalty}` : "";
    const option = el("code", {}, `--set verify.${setting}=${chosen}${ends}`);
    fill(chart, histogram(passed));
    fill(
      output,
      el("p", {}, `A limit of ${number(chosen, 2)} would pass `, amount, ` (${percent(rows, checked)}): ${change} now.`),
      el("small", {}, "To use it, build again with ", option, ". Later steps may set more aside."),
    );
  };
  const usual = sum(limits) / limits.length;
  const stops = [...new Set([Number(usual.toPrecision(2)), ...entries.map(([value]) => value)])].sort((a, b) => a - b);
  const slider = el("input", { type: "range", ariaLabel: "Limit", min: 0, max: stops.length - 1 });
  slider.value = stops.indexOf(Number(usual.toPrecision(2)));
  slider.oninput = () => show(stops[slider.value]);
  slider.oninput();
  return [
    heading(
      "Another limit for verify",
      `A higher score is more suspect. The limit was ${used}, and passed ${number(passingRows)} of ${count(checked, "clip")}, ${time(passing)}.`,
      exempt && ` Not shown: ${count(exempt, "test clip")}, kept whatever the score.`,
    ),
    el("div.panel", {}, chart, slider, output),
  ];
}

function bias(sources) {
  const everything = [...leftAfter(sources, 0), ...leftAfter(sources, -1)];
  const withRest = (entries, name) => {
    const rest = addUp([everything, ...entries.map(([, ...figures]) => figures.map((figure) => -figure))]);
    return rest[0] > 0 ? [...entries, [name, ...rest.map((figure) => Math.max(0, figure))]] : entries;
  };
  const groups = Object.entries(GROUP_TITLES).map(([column, title]) => {
    const entries = pooled(sources, (source) => source.groups[column]);
    if (column === "text_origin" && entries.length < 2) return null;
    const rest = entries.length > MOST_LISTED_GROUPS ? "other" : "unknown";
    return panel(title, entries.length ? beforeAndAfter(withRest(largest(entries), rest)) : el("small", {}, "Not known for any clip."));
  });
  const speakers = largest(sources.flatMap((source) => source.groups.speaker));
  const bySource = sources.map((source) => [source.name, ...source.funnel[0], ...source.funnel.at(-1)]);
  const durations = pooled(sources, (source) => source.durations);
  const scores = [...new Set(sources.flatMap((source) => Object.keys(source.scores)))];
  return [
    heading("Before and after", "Grey is what was read and green what was kept. A group that keeps a smaller share shows the filter's bias."),
    el(
      "div.panels",
      {},
      durations.length && panel("Clips by duration", histogram(durations, " s")),
      scores.map((name) => panel(["Clips by ", el("code", {}, name)], histogram(pooled(sources, (source) => source.scores[name])))),
      groups,
      speakers.length && panel("Speakers with the most audio", beforeAndAfter(speakers)),
      sources.length > 1 && panel("Source", beforeAndAfter(bySource)),
    ),
  ];
}

function draw() {
  const chosen = byId("source").selectedIndex;
  const sources = chosen > 0 ? [data.sources[chosen - 1]] : data.sources;
  for (const [id, section] of Object.entries({ overview, steps, listen, limit, bias })) fill(byId(id), section(sources));
  document.querySelector("a[href='#limit']").hidden = !byId("limit").hasChildNodes();
}

fill(byId("source"), ["All sources", ...data.sources.map((source) => source.name)].map((name) => el("option", {}, name)));
byId("source").hidden = data.sources.length < 2;
byId("source").onchange = draw;
draw();
