// The page is whole without this. It adds a modal panel, arrow keys in the matrix, and copying.
"use strict";

const dialog = document.body.appendChild(document.createElement("dialog"));
document.documentElement.classList.add("scripted");

// Shows what the address names: a cell's panel, or a finding or run that is folded away.
function follow() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.matches(".panel")) {
    document.querySelector("main").append(...dialog.children);
    dialog.append(target);
    dialog.setAttribute("aria-labelledby", `${target.id}-title`);
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
    return;
  }
  dialog.close();
  if (target?.matches("details")) {
    target.open = true;
    target.querySelector("summary").focus();
    target.scrollIntoView();
  }
}

dialog.addEventListener("close", () => {
  if (!dialog.open && location.hash === `#${dialog.firstElementChild.id}`) {
    history.replaceState(null, "", location.pathname + location.search);
  }
});
dialog.addEventListener("click", (event) => {
  if (event.target === dialog || event.target.closest(".close")) {
    event.preventDefault();
    dialog.close();
  }
});
// Following the link itself would drop the focus, which the dialog gives back when it closes.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#cell-']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.hash);
  follow();
});
addEventListener("hashchange", follow);
follow();

// The matrix is one stop for Tab, and the arrow keys move within it.
const matrix = document.querySelector(".matrix");
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

function keepStop(wanted) {
  const links = [...matrix.querySelectorAll("a.cell")];
  const stop = wanted ?? links.find((link) => link.offsetParent);
  for (const link of links) link.tabIndex = link === stop ? 0 : -1;
}

if (matrix) {
  keepStop();
  document.getElementById("only-faults").addEventListener("change", () => keepStop());
  matrix.addEventListener("focusin", ({ target }) => target.matches(".cell") && keepStop(target));
  matrix.addEventListener("keydown", (event) => {
    const step = STEPS[event.key];
    if (!step || event.altKey || event.metaKey || !event.target.matches(".cell")) return;
    event.preventDefault();
    const cell = event.target.parentElement;
    const rows = [...matrix.querySelectorAll("tr.op")].filter((row) => row.offsetParent);
    let [y, x] = [rows.indexOf(cell.parentElement), cell.cellIndex];
    const linkAt = (row, column) => row.cells[column]?.querySelector("a");
    if (step[0]) {
      // Up and down go to the nearest cell of the next row that has any, so that all are in reach.
      for (y += step[0]; rows[y]; y += step[0]) {
        for (let away = 0; away < rows[y].cells.length; away++) {
          const link = linkAt(rows[y], x - away) ?? linkAt(rows[y], x + away);
          if (link) return link.focus();
        }
      }
    } else {
      for (x += step[1]; rows[y].cells[x]; x += step[1]) {
        if (linkAt(rows[y], x)) return linkAt(rows[y], x).focus();
      }
    }
  });
}

for (const listing of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
  const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
  button.className = "copy";
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(listing.textContent);
    button.textContent = "Copied";
  });
  listing.before(button);
}
