// Zooming and searching. tuiprof defines the sizes above this line. Names are read and written only as text.
const byId = (id) => document.getElementById(id);

// Depth first. A box's start and width are parts of the whole, and its shares parts of each recording's cost.
const boxes = Array.from(document.querySelectorAll("[data-box]"), (group) => {
    const [depth, start, width, ...shares] = group.dataset.box.split(" ").map(Number);
    const title = group.querySelector("title").textContent;
    const label = group.querySelector("text");
    return {
        group, depth, start, width, title, label,
        shares: shares.length ? shares : [width],
        name: title.slice(0, title.lastIndexOf(" (")),
        firstLabel: label ? label.textContent : "",
        rect: group.querySelector("rect"),
    };
});
const root = boxes[0];
let sought = "";

// Folds template arguments from the inside out, then drops leading scopes, then cuts the end.
function fit(name, cells) {
    for (let last; name.length > cells && name !== last;) {
        last = name;
        name = name.replace(/<[^<>]*>/g, "\0");
    }
    name = name.replaceAll("\0", "<\u2026>");
    if (name.length <= cells) return name;
    const scope = name.indexOf("::", name.length - cells + 1);
    return scope < 0 ? name.slice(0, cells - 1) + "\u2026" : "\u2026" + name.slice(scope);
}

function place(box, start, width, isZoomed) {
    const x = margin + start * graphWidth, pixels = width * graphWidth;
    box.group.setAttribute("display", pixels < leastWidth ? "none" : "inline");
    if (pixels < leastWidth) return;
    box.rect.setAttribute("x", x);
    box.rect.setAttribute("width", pixels > 3 ? pixels - 1 : pixels);
    if (!box.label) {
        box.label = box.group.appendChild(document.createElementNS(box.group.namespaceURI, "text"));
        box.label.setAttribute("y", Number(box.rect.getAttribute("y")) + 13);
    }
    const cells = Math.floor((pixels - 2 * inset) / cellWidth);
    box.label.setAttribute("x", x + inset);
    box.label.textContent = !isZoomed ? box.firstLabel : cells < 3 ? "" : fit(box.name, cells);
}

function zoom(target) {
    const first = boxes.indexOf(target);
    const callers = new Set();
    for (let at = first, depth = target.depth; at--;) {
        if (boxes[at].depth < depth) {
            callers.add(boxes[at]);
            depth--;
        }
    }
    let isInside = false;
    for (const box of boxes) {
        isInside = box === target || (isInside && box.depth > target.depth);
        box.group.classList.toggle("above", callers.has(box));
        if (isInside) place(box, (box.start - target.start) / target.width, box.width / target.width, target !== root);
        else place(box, 0, callers.has(box) ? 1 : 0, true);
    }
    byId("unzoom").textContent = target === root ? "" : "Reset zoom";
}

// As text, since names such as operator() read differently as a pattern; and as a pattern, if it is one.
function matcher(text) {
    try {
        const pattern = new RegExp(text);
        return (name) => name.includes(text) || pattern.test(name);
    } catch {
        return (name) => name.includes(text);
    }
}

// A sample counts once, however many matches its stack has.
function search(text) {
    sought = text;
    const matches = matcher(text);
    const sums = root.shares.map(() => 0);
    let matchedDepth = Infinity;
    for (const box of boxes) {
        const isMatch = text !== "" && box !== root && matches(box.name);
        box.group.classList.toggle("match", isMatch);
        if (box.depth > matchedDepth) continue;
        matchedDepth = isMatch ? box.depth : Infinity;
        if (isMatch) box.shares.forEach((share, side) => sums[side] += share);
    }
    const [first, second] = sums.map((sum) => (100 * sum).toFixed(2) + "%");
    const doubt = omitted ? `; ${(100 * omitted).toPrecision(2)}% of the width has boxes too narrow to keep` : "";
    byId("matched").textContent = text && `Matched: ${second ? `${first} before, ${second} after` : first}${doubt}`;
    byId("search").textContent = text ? "Clear search" : "Search";
}

function ask() {
    search(prompt("Search for text or a regular expression", sought) ?? sought);
}

function describe(box) {
    const figures = box.title.slice(box.name.length);
    byId("details").textContent = fit(box.name, Math.floor(graphWidth / cellWidth) - figures.length) + figures;
}

for (const box of boxes) {
    box.group.addEventListener("click", () => zoom(box));
    box.group.addEventListener("mouseover", () => describe(box));
}
byId("unzoom").addEventListener("click", () => zoom(root));
byId("search").addEventListener("click", () => sought ? search("") : ask());
addEventListener("keydown", (event) => {
    if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
        event.preventDefault();
        ask();
    } else if (event.key === "Escape") {
        search("");
        zoom(root);
    }
});
document.documentElement.classList.add("live");
search(new URLSearchParams(location.search).get("s") ?? "");
