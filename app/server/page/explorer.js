// The page's state, the request that it stands for, and the controls that change it.

import { askForKey, call, hasKey, latest } from "./api.js";
import * as views from "./views.js";

const TYPING = 200;
const CATEGORY = "category";
const OPERATORS = {
  number: { $lte: "≤", $gte: "≥", $eq: "=" },
  text: { $eq: "is", $ne: "is not" },
  flag: { $eq: "is" },
};
const $ = (id) => document.getElementById(id);
const options = (entries) => entries.map(([value, text]) => new Option(text, value));

const state = { shelf: "for_you", user: "", added: [], avoid: [], filters: [] };
const shown = { shelf: null, ids: [], profile: null };
const facets = new Map();

function request() {
  const where = state.filters.filter((f) => f.name !== CATEGORY).map((f) => ({ [f.name]: { [f.operator]: f.value } }));
  const categories = (operator) =>
    state.filters.filter((f) => f.name === CATEGORY && f.operator === operator).map((f) => f.value);
  const all = {
    shelf: state.shelf === "for_you" ? "" : state.shelf,
    user_id: state.user,
    history: state.added.map(({ item_id, isLiked }) => (isLiked ? item_id : { item_id, event: "dislike" })),
    query: $("query").value.trim(),
    avoid: state.avoid.map((entry) => entry.value),
    where: where.length > 1 ? { $and: where } : where[0],
    include_categories: categories("$eq"),
    exclude_categories: categories("$ne"),
    variety: state.variety,
  };
  const isGiven = ([, value]) => value === 0 || (value && value.length !== 0);
  return Object.fromEntries(Object.entries(all).filter(isGiven));
}

const fetchAnswers = latest(async (isNewest) => {
  const { shelf, ...whoAndWhat } = request();
  const asked = request();
  const started = performance.now();
  const answer = call("recommend", asked).then((result) => ({ ...result, ms: performance.now() - started }));
  const [profile, result] = await Promise.allSettled([call("profile", whoAndWhat), answer]);
  if (!isNewest()) return;
  shown.profile = profile.value ?? shown.profile;
  showShopper();
  showResult(result.value, result.reason);
  $("curl").textContent = curl(asked);
  $("results").ariaBusy = "false";
});

function refresh(pause) {
  $("results").ariaBusy = "true";
  for (const tab of $("shelves").querySelectorAll("button")) tab.ariaPressed = tab.dataset.shelf === state.shelf;
  const chips = (list, kind) => list.map((entry) => views.chip(entry.label, kind, () => drop(list, entry)));
  $("rules").replaceChildren(...chips(state.avoid, "disliked"), ...chips(state.filters, "filter"));
  fetchAnswers(pause);
}

function showShopper() {
  if (!shown.profile) return;
  const { events, intents, polarity } = shown.profile;
  const stored = events.filter((event) => !state.added.some((item) => item.item_id === event.item_id));
  const flip = (item) => ((item.isLiked = !item.isLiked), refresh());
  $("history").replaceChildren(...views.history(state.added, stored, { flip, remove: (item) => drop(state.added, item) }));
  $("intents").replaceChildren(...views.intents(intents));
  const { liked, disliked } = polarity[$("horizon").value];
  $("liked").replaceChildren(...views.keywords(liked, "liked", (word) => avoid(word)));
  $("disliked").replaceChildren(...views.keywords(disliked, "disliked"));
}

function showResult(result, error) {
  const items = result?.recommendations ?? [];
  const notes = error ? [views.note(error.message, "error")] : result.warnings.map((text) => views.note(text));
  const actions = { add, avoid: (item) => avoid(item.item_id, item.title) };
  const earlier = shown.shelf === state.shelf && shown.ids.length ? shown.ids : undefined;
  $("notes").replaceChildren(...notes);
  $("results").replaceChildren(...(error ? [] : views.recommendations(items, earlier, actions)));
  $("timing").textContent = error ? "" : `${result.judge === "llm" ? "LLM" : "local"} judge · ${Math.round(result.ms)} ms`;
  Object.assign(shown, { shelf: state.shelf, ids: items.map((item) => item.item_id) });
}

function curl(body) {
  const key = hasKey() ? ['-H "Authorization: Bearer $R3REC_READ_KEY"'] : [];
  const json = `-d '${JSON.stringify(body).replaceAll("'", "\\u0027")}'`;
  const url = new URL("recommend", location.href);
  return [`curl ${url}`, ...key, "-H 'Content-Type: application/json'", json].join(" \\\n  ");
}

function drop(list, entry) {
  if (list.includes(entry)) list.splice(list.indexOf(entry), 1);
  refresh();
}

function add({ item_id, title }) {
  state.added = [...state.added.filter((item) => item.item_id !== item_id), { item_id, title, isLiked: true }];
  refresh();
}

function avoid(value, words = value) {
  if (value && !state.avoid.some((entry) => entry.value === value)) state.avoid.push({ value, label: `avoid ${words}` });
  refresh();
}

function setUser(id) {
  if (state.user !== id) shown.ids = [];
  state.user = $("user").value = id;
  refresh();
}

const search = latest(async (isNewest) => {
  const text = $("search").value.trim();
  const pick = (item) => (($("search").value = ""), ($("found").hidden = true), add(item));
  const entries = await call(`items?q=${encodeURIComponent(text)}`).then(
    (items) => views.foundItems(items, pick),
    (error) => [views.el("li", { className: "empty" }, error.message)],
  );
  if (!isNewest()) return;
  $("found").replaceChildren(...entries);
  $("found").hidden = !$("search-form").contains(document.activeElement);
});

// The read key may not list users, and then an id must be typed.
const users = (text = "") => call(`users?q=${encodeURIComponent(text)}`).catch(() => []);

const suggestUsers = latest(async (isNewest) => {
  const ids = await users($("user").value);
  if (isNewest()) $("users").replaceChildren(...options(ids.map((id) => [id, id])));
});

function chooseFilter() {
  const { type, values } = facets.get($("filter-name").value);
  $("filter-operator").replaceChildren(...options(Object.entries(OPERATORS[type])));
  $("values").replaceChildren(...options((type === "flag" ? ["true", "false"] : values).map((v) => [v, v])));
  Object.assign($("filter-value"), { type: type === "number" ? "number" : "text", value: "" });
}

function addFilter() {
  const [name, operator, text] = ["name", "operator", "value"].map((part) => $(`filter-${part}`).value.trim());
  const { type } = facets.get(name);
  const value = { number: Number(text), flag: /^(true|yes|1)$/i.test(text), text }[type];
  state.filters.push({ name, operator, value, label: `${name} ${OPERATORS[type][operator]} ${value}` });
  $("filter-value").value = "";
  refresh();
}

function listen() {
  const onSubmit = (id, action) => ($(id).onsubmit = (event) => (event.preventDefault(), action()));
  onSubmit("user-form", () => setUser($("user").value.trim()));
  onSubmit("search-form", () => $("found").hidden || $("found").querySelector("button")?.click());
  onSubmit("avoid-form", () => (avoid($("avoid").value.trim()), ($("avoid").value = "")));
  onSubmit("filter-form", addFilter);
  $("user").onchange = () => setUser($("user").value.trim());
  $("user").oninput = $("user").onfocus = () => $("random-user").hidden || suggestUsers(TYPING);
  $("random-user").onclick = async () => setUser((await users())[0] ?? "");
  $("search").oninput = () => (($("found").hidden = true), search(TYPING));
  $("search").onfocus = () => search();
  $("search-form").onkeydown = (event) => event.key === "Escape" && ($("found").hidden = true);
  for (const kind of ["click", "focusin"]) {
    document.addEventListener(kind, (event) => $("search-form").contains(event.target) || ($("found").hidden = true));
  }
  $("query").oninput = () => refresh(TYPING);
  $("variety").oninput = ({ target }) => ((state.variety = Number(target.value)), refresh(TYPING));
  $("filter-name").onchange = chooseFilter;
  $("horizon").onchange = showShopper;
  $("shelves").onclick = ({ target }) => target.dataset.shelf && ((state.shelf = target.dataset.shelf), refresh());
  $("change-key").onclick = () => askForKey().then(start);
  $("clear").onclick = () => {
    Object.assign(state, { added: [], avoid: [], filters: [], variety: undefined });
    $("query").value = "";
    $("variety").value = $("variety").defaultValue;
    setUser("");
  };
}

async function start() {
  try {
    const info = await call("info");
    const [{ categories, attributes }, ids] = await Promise.all([call("facets"), users()]);
    const totals = ["items", "users", "events"].map((name) => `${info[name].toLocaleString("en")} ${name}`);
    $("totals").textContent = totals.join(" · ");
    $("change-key").hidden = !hasKey();
    $("random-user").hidden = !ids.length;
    facets.clear();
    for (const [name, facet] of Object.entries(attributes)) {
      if (!["url", "image", "product", "published", "in_stock"].includes(name)) facets.set(name, facet);
    }
    facets.set(CATEGORY, { type: "text", values: categories });
    $("filter-name").replaceChildren(...options([...facets.keys()].map((name) => [name, name])));
    chooseFilter();
    setUser(state.user || (ids[0] ?? ""));
  } catch (error) {
    $("notes").replaceChildren(views.note(error.message, "error"));
  }
}

listen();
start();
