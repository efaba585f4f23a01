const form = document.querySelector("form");
const [box, facets, status, hits, previous, next] =
  ["q", "facets", "status", "hits", "previous", "next"].map((id) => document.getElementById(id));
let shown = { page: 1, pages: 0 };
let request;

// Strings among the children become text nodes, so markup in a row shows as text.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function hitItem(hit) {
  return element("li", {},
    element("h2", {}, hit.name),
    element("small", {}, `${hit.brand} · ${hit.category} · €${hit.price}`),
    // pgir escapes a snippet's text, and adds only <mark>.
    element("p", { innerHTML: hit.snippet }));
}

function facetGroup(name, counts, ticked) {
  return element("fieldset", {}, element("legend", {}, name), ...Object.keys(counts).sort().map((value) =>
    element("label", {},
      element("input", { type: "checkbox", id: `${name}:${value}`, name, value, checked: ticked.includes(value) }),
      value,
      element("small", {}, counts[value]))));
}

function show(results, parameters) {
  const focused = document.activeElement.id;
  shown = results;
  hits.replaceChildren(...results.hits.map(hitItem));
  facets.replaceChildren(...Object.entries(results.facets).map(
    ([name, counts]) => facetGroup(name, counts, parameters.getAll(name))));
  status.textContent = results.total === 0 ? "Nothing found."
    : `${results.total} found · page ${results.page} of ${results.pages}`;
  // Unlike "disabled", this lets a button keep the keyboard's focus.
  previous.ariaDisabled = results.page <= 1;
  next.ariaDisabled = results.page >= results.pages;
  document.getElementById(focused)?.focus();
}

async function search(parameters) {
  // A slow answer to an earlier keystroke must not replace a later one.
  request?.abort();
  request = new AbortController();
  try {
    const response = await fetch(`search?${parameters}`, { signal: request.signal });
    if (!response.ok) throw new Error(response.statusText);
    show(await response.json(), parameters);
    history.replaceState(null, "", `?${parameters}`);
  } catch (error) {
    if (error.name !== "AbortError") status.textContent = `The search failed: ${error.message}`;
  }
}

function turnTo(page) {
  search(new URLSearchParams([...new FormData(form), ["page", page]]));
}

form.addEventListener("input", () => turnTo(1));
form.addEventListener("submit", (event) => event.preventDefault());
previous.addEventListener("click", () => shown.page > 1 && turnTo(shown.page - 1));
next.addEventListener("click", () => shown.page < shown.pages && turnTo(shown.page + 1));

const fromAddress = new URLSearchParams(location.search);
box.value = fromAddress.get("q") ?? "";
search(fromAddress);
