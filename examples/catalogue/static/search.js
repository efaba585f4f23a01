// The address holds the whole search. A control changes the address, and the page shows what it says.

const PATIENCE_MS = 8000;
const FILTERS = ["category", "brand", "from", "to"];
const form = document.querySelector("form");
const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((each) => [each.id, each]));
let shown = { page: 1, pages: 1 };
let request;
let typingIn; // the box whose keystrokes share the newest entry of the history

const address = () => new URLSearchParams(location.search);

// Strings among the children become text nodes, so markup in a row shows as text.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function hitItem({ row, snippets }) {
  // pgir escapes a snippet's text, and adds only <mark>.
  const marked = (tag, field) => element(tag, { innerHTML: snippets[field] ?? "" });
  return element("li", {},
    marked("h2", "name"),
    element("strong", {}, `€${row.price}`),
    element("small", {}, marked("span", "brand"), " · ", marked("span", "category")),
    marked("p", "description"));
}

function facetGroup(name, counts) {
  // A ticked value stays in view when it has no match, or nobody could untick it.
  const ticked = address().getAll(name);
  const values = [...new Set([...Object.keys(counts), ...ticked])].sort();
  return element("fieldset", { hidden: !values.length }, element("legend", {}, name), ...values.map((value) =>
    element("label", {},
      element("input", { type: "checkbox", id: `${name}:${value}`, name, value, checked: ticked.includes(value) }),
      value,
      element("small", {}, Object.hasOwn(counts, value) ? counts[value] : 0))));
}

function describe({ total, corrected, dropped }) {
  const quoted = (words) => words.map((word) => `“${word}”`).join(", ");
  const changes = Object.entries(corrected).map(([typed, word]) => `${quoted([word])}, not ${quoted([typed])}`);
  return [
    total ? `${total} found.` : "Nothing found.",
    changes.length ? `Showing results for ${changes.join("; ")}.` : "",
    dropped.length ? `No product has every word, so these may lack ${quoted(dropped)}.` : "",
  ].join(" ");
}

function turnPager(page, pages) {
  shown = { page, pages };
  ui.place.textContent = `Page ${page} of ${pages}`;
  // Unlike "disabled", this lets a button keep the keyboard's focus.
  ui.previous.ariaDisabled = page <= 1;
  ui.next.ariaDisabled = page >= pages;
}

function show(results) {
  const focused = document.activeElement.id;
  const chosen = FILTERS.flatMap((name) => address().getAll(name)).length;
  ui.status.textContent = describe(results);
  ui.hits.replaceChildren(...results.hits.map(hitItem));
  ui.facets.replaceChildren(...Object.entries(results.facets).map(([name, counts]) => facetGroup(name, counts)));
  ui.chosen.textContent = chosen ? `(${chosen})` : "";
  form.elements.from.placeholder = results.ranges.price.min ?? "";
  form.elements.to.placeholder = results.ranges.price.max ?? "";
  ui.clear.hidden = results.total > 0 || !chosen;
  ui.browse.hidden = results.total > 0;
  ui.retry.hidden = true;
  turnPager(results.page, results.pages);
  document.getElementById(focused)?.focus({ preventScroll: true });
}

function showFailure() {
  ui.status.textContent = "The search is not answering.";
  ui.hits.replaceChildren();
  ui.clear.hidden = ui.browse.hidden = true;
  ui.retry.hidden = false;
  turnPager(1, 1);
}

async function search() {
  // A slow answer to an earlier keystroke must not replace a later one.
  request?.abort();
  const mine = (request = new AbortController());
  const slow = setTimeout(() => (ui.status.textContent = "Searching…"), 400);
  form.ariaBusy = true;
  try {
    const signal = AbortSignal.any([mine.signal, AbortSignal.timeout(PATIENCE_MS)]);
    const response = await fetch(`search${location.search}`, { signal });
    if (!response.ok) throw new Error(response.statusText);
    show(await response.json());
  } catch (error) {
    if (!mine.signal.aborted) showFailure();
  } finally {
    clearTimeout(slow);
    if (mine === request) form.ariaBusy = false;
  }
}

// Back undoes a tick, a turn of the page, or a whole run of keystrokes.
function go(entries, box) {
  const url = `?${new URLSearchParams([...entries].filter(([, value]) => value !== ""))}`;
  history[box && box === typingIn ? "replaceState" : "pushState"](null, "", url);
  typingIn = box;
  search();
}

function fillControls() {
  for (const name of ["q", "from", "to", "sort"]) form.elements[name].value = address().get(name) ?? "";
  form.elements.sort.value ||= "";
}

function startAgain(entries) {
  go(entries);
  fillControls();
  ui.q.focus();
}

function turnTo(page) {
  if (page < 1 || page > shown.pages) return;
  go([...[...address()].filter(([name]) => name !== "page"), ["page", page]]);
  scrollTo(0, 0);
}

function followAddress() {
  typingIn = undefined;
  fillControls();
  search();
}

form.addEventListener("input", ({ target }) => {
  // The ticks are drawn from the first answer. Until it comes, only the address has them.
  const ticks = [...address()].filter(([name]) => FILTERS.includes(name) && !form.elements[name]);
  go([...new FormData(form), ...ticks], ["search", "number"].includes(target.type) && target);
});
ui.q.addEventListener("keydown", ({ key }) => key === "Enter" && (typingIn = undefined));
form.addEventListener("submit", (event) => event.preventDefault());
ui.previous.addEventListener("click", () => turnTo(shown.page - 1));
ui.next.addEventListener("click", () => turnTo(shown.page + 1));
ui.clear.addEventListener("click", () => startAgain([...address()].filter(([name]) => ["q", "sort"].includes(name))));
ui.browse.addEventListener("click", () => startAgain([["sort", "popular"]]));
ui.retry.addEventListener("click", search);
addEventListener("popstate", followAddress);

const wide = matchMedia("(min-width: 40rem)");
wide.addEventListener("change", () => (ui.filters.open = wide.matches));
ui.filters.open = wide.matches;
followAddress();
