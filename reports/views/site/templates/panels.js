// The page is whole without its scripts. This one makes a panel modal, and keeps the history tidy.
"use strict";

const dialog = document.body.appendChild(document.createElement("dialog"));
document.documentElement.classList.add("scripted");

const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

// Makes the panel's commands work from any folder, and gives them a button each.
function prepare(panel) {
  for (const replay of panel.querySelectorAll(".replay")) {
    const url = new URL(replay.querySelector("a").href);
    const path = decodeURIComponent(url.pathname);
    replay.querySelector("code > span").textContent =
      url.protocol === "file:"
        ? `portproof replay ${quoted(path)}`
        : `curl -fsSLO ${quoted(url.href)} && portproof replay ${quoted(`./${path.split("/").pop()}`)}`;
  }
  for (const listing of navigator.clipboard ? panel.querySelectorAll("[data-copy]") : []) {
    const button = Object.assign(document.createElement("button"), { textContent: "Copy" });
    button.className = "copy";
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(listing.textContent);
      button.textContent = "Copied";
    });
    (listing.closest(".replay")?.firstElementChild ?? listing).before(button);
    listing.removeAttribute("data-copy");
  }
}

// Shows what the address names: a panel, a part of one, or something that is folded away.
function follow() {
  const target = document.getElementById(location.hash.slice(1));
  const panel = target?.closest(".panel");
  if (panel) {
    document.getElementById("panels").append(...dialog.children);
    dialog.append(panel);
    prepare(panel);
    dialog.setAttribute("aria-label", panel.querySelector("h2").textContent);
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
  } else {
    dialog.close();
  }
  if (target?.matches(".band")) {
    for (const other of target.parentElement.querySelectorAll(".band")) other.open = false;
  }
  if (target?.matches("details")) target.open = true;
  if (panel || target?.matches("details")) {
    (target.matches("details") ? target.firstElementChild : target).focus({ preventScroll: true });
    if (target !== panel) (target.closest(".on-stack") ?? target).scrollIntoView();
    if (target !== panel) target.scrollIntoView({ block: "nearest" });
  }
}

// Each step of the history knows how many panels deep it is, so that closing can undo them all.
function go(id) {
  const depth = dialog.open ? history.state?.depth : 0;
  history.pushState({ depth: depth === undefined ? undefined : depth + 1 }, "", `#${id}`);
  follow();
}

function close() {
  if (history.state?.depth) return history.go(-history.state.depth);
  // The reader came by the panel's address, so there is no step of ours to go back to.
  const cell = document.getElementById(dialog.querySelector(".close").hash.slice(1));
  history.replaceState(null, "", location.pathname + location.search);
  dialog.close();
  cell?.closest("details")?.setAttribute("open", "");
  cell?.scrollIntoView();
  cell?.focus();
}

// Escape closes the dialog by itself, and leaves the address to be put right.
dialog.addEventListener("close", () => {
  const named = document.getElementById(location.hash.slice(1));
  if (!dialog.open && named?.closest(".panel")) close();
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (event.target === dialog || link?.matches(".close")) {
    event.preventDefault();
    dialog.close();
  } else if (link && document.getElementById(link.hash.slice(1))?.closest(".panel")) {
    // Following the link itself would drop the focus, which the dialog gives back when it closes.
    event.preventDefault();
    go(link.hash.slice(1));
  }
});
addEventListener("hashchange", follow);
follow();
