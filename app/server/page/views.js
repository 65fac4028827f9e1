// From answers to elements. Every string becomes a text node: nothing here parses HTML.

const SHOWN_REASONS = 4;
const SHOWN_WORDS = 6;
const amount = new Intl.NumberFormat("en", { maximumFractionDigits: 2, minimumFractionDigits: 2 });

export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const span = (className, ...children) => el("span", { className }, ...children);
const button = (className, text, label, onclick) =>
  el("button", { type: "button", className, title: label, ariaLabel: label, onclick }, text);
const orElse = (nodes, text, tag = "p") =>
  nodes.length ? nodes : [el(tag, { className: "empty" }, text)];

function bar(className, share) {
  const fill = span(className);
  fill.style.width = `${100 * share}%`;
  return span("track", fill);
}

export const note = (text, kind = "") => el("p", { className: `note ${kind}` }, text);

export const chip = (text, kind, remove) =>
  span(`chip ${kind}`, text, button("x", "×", `Remove: ${text}`, remove));

function facts({ attributes, categories = [] }) {
  const price = typeof attributes.price === "number" && amount.format(attributes.price);
  const words = [attributes.brand, categories.slice(0, 3).join(" › ")].filter(Boolean);
  return span("facts", price && el("b", {}, price), words.join(" · "));
}

export function foundItems(items, pick) {
  const entry = (item) =>
    el("li", {}, el("button", { type: "button", onclick: () => pick(item) }, item.title, facts(item)));
  return orElse(items.map(entry), "No title has these words.", "li");
}

export function history(added, stored, { flip, remove }) {
  const mark = (isLiked) => (isLiked ? ["mark liked", "+"] : ["mark disliked", "−"]);
  const own = added.map((item) =>
    el("li", { className: "added" },
      button(...mark(item.isLiked), `${item.isLiked ? "Dislike" : "Like"}: ${item.title}`, () => flip(item)),
      span("name", item.title),
      button("x", "×", `Remove: ${item.title}`, () => remove(item))));
  const others = stored.map((event) =>
    el("li", {},
      event.polarity ? span(...mark(event.polarity > 0)) : span("mark", "·"),
      span("name", event.title),
      event.timestamp && span("day", new Date(1000 * event.timestamp).toISOString().slice(0, 10))));
  return orElse([...others, ...own].reverse(), "Pick a user, or add some items.", "li");
}

const strongest = (weights, count) =>
  Object.entries(weights).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, count);

export function intents(weights) {
  const top = strongest(weights, 5);
  const rows = top.map(([name, weight]) =>
    el("div", { className: "meter" },
      el("span", { className: "name", title: name }, name),
      bar("intent", weight / top[0][1]),
      span("number", `${Math.round(100 * weight)}%`)));
  return orElse(rows, "None yet.");
}

export function keywords(weights, kind, avoid) {
  const words = strongest(weights, SHOWN_WORDS).map(([word]) =>
    avoid ? button(`chip ${kind}`, word, `Avoid: ${word}`, () => avoid(word)) : span(`chip ${kind}`, word));
  return orElse(words, "None yet.");
}

function moves(contributions, largest) {
  const rows = strongest(contributions, SHOWN_REASONS).filter(([, by]) => Math.abs(by) >= 0.05);
  return el("div", { className: "moves", title: "What moved the score, in log-odds" },
    ...rows.map(([reason, by]) =>
      el("div", { className: "meter" },
        span("name", reason.replaceAll("_", " ")),
        bar(by > 0 ? "raised" : "lowered", Math.abs(by) / largest),
        span("number", `${by > 0 ? "+" : "−"}${Math.abs(by).toFixed(1)}`))));
}

function change(place, earlier) {
  if (earlier === undefined || earlier === place) return null;
  if (earlier < 0) return span("change up", "new");
  return earlier > place
    ? span("change up", `↑${earlier - place}`)
    : span("change down", `↓${place - earlier}`);
}

// `earlier` is the ids that this shelf showed before, if it has shown any.
export function recommendations(items, earlier, { add, avoid }) {
  const all = items.flatMap((item) => Object.values(item.evidence.contributions));
  const largest = Math.max(0.1, ...all.map(Math.abs));
  const cards = items.map((item, place) =>
    el("li", { className: "card" },
      el("div", { className: "rank" }, `${place + 1}`, change(place, earlier?.indexOf(item.item_id))),
      el("div", { className: "about" },
        el("h3", {}, item.title),
        facts({ attributes: item.attributes, categories: item.evidence.categories }),
        el("p", { className: "why" }, item.rationale, item.rationale_by === "llm" && span("by", "LLM"))),
      moves(item.evidence.contributions, largest),
      el("div", { className: "judged" },
        span(`verdict ${item.verdict.toLowerCase()}`, item.verdict, el("b", {}, item.score.toFixed(2))),
        span("actions",
          button("", "Add", `Add to the history: ${item.title}`, () => add(item)),
          button("", "Less", `Less like: ${item.title}`, () => avoid(item))))));
  return orElse(cards, "Nothing fits this shelf.", "li");
}
