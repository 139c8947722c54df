import { control } from "./api.js";
import { button, byId, counted, html, show, visible } from "./dom.js";

export function showHealth(members, leader) {
  const badge = byId("health");
  document.body.classList.toggle("gone", !members);
  badge.className = `badge ${leader ? "serving" : "stopped"}`;
  byId("write").disabled = !leader;
  if (!members) return show(badge, "zkd dev does not answer", String);
  const serving = members.filter((m) => m.serving && !m.paused).length;
  show(badge, leader ? `${serving} of ${members.length} serving` : "no quorum", String);
  show(byId("connect"), members.map((m) => m.address).join(","), String);
}

const running = (m) => m.role !== "stopped";

const actions = [
  ["crash", "Crash", "Kill it, as kill -9 does", running],
  ["power-cut", "Cut power", "Kill it, and drop all that it did not fsync", running],
  ["isolate", "Partition", "Cut it off from the other members", (m) => running(m) && m.role !== "standalone"],
  ["pause", "Pause", "Freeze it, as SIGSTOP does", (m) => running(m) && !m.paused],
  ["resume", "Resume", "Let it go on", (m) => m.paused],
  ["elect", "Elect", "Make it the leader", (m) => m.role === "follower" && !m.paused],
  ["restart", "Restart", "Start it on its disk", (m) => !running(m)],
  ["wipe", "Wipe disk", "Empty its disk", (m) => !running(m)],
];

// A card's buttons are drawn apart from its figures, which change with every write.
export function showMembers(members) {
  show(byId("members"), members.map((m) => m.id), (ids) =>
    ids.map((id) => html("article", { id: `member-${id}` }, html("div", {}), html("div", { class: "actions" }))));
  for (const m of members) {
    const card = byId(`member-${m.id}`);
    card.className = `member ${m.role}`;
    show(card.firstElementChild, m, drawMember);
    show(card.lastElementChild, actions.filter(([, , , applies]) => applies(m)), (list) =>
      list.map(([action, label, title]) =>
        button(label, { title, "data-action": action }, () => control("POST", `members/${m.id}/${action}`))));
  }
}

function drawMember(m) {
  const figure = (name, value) => html("div", {}, html("dt", {}, name), html("dd", {}, running(m) ? value : "–"));
  const note = m.error ?? m.waiting ?? { leader: "leads", follower: `follows ${m.leader}`, observer: `observes ${m.leader}` }[m.role] ?? "";
  return [
    html("h2", {}, `Member ${m.id}`,
      html("span", { class: `badge role ${m.role}` }, m.role.replace("not-", "not ")),
      m.paused && html("span", { class: "badge not-serving" }, "paused"),
      m.quarantined && html("span", { class: "badge not-serving" }, "quarantined"),
      html("code", {}, m.address)),
    html("dl", {}, figure("epoch", m.epoch), figure("logged", m.logged), figure("committed", m.committed), figure("applied", m.applied)),
    html("p", { class: "note", title: note }, note),
  ];
}

const empty = (text) => html("p", { class: "empty" }, text);

export function showTree(listing, source) {
  const cut = listing && listing.nodes.length < listing.total ? `the first ${listing.nodes.length} of ` : "";
  show(byId("tree-note"), listing ? `${cut}${counted(listing.total, "node")} on member ${source.id} at ${source.applied}` : "", String);
  show(byId("tree"), listing, () => {
    if (!listing) return empty("No member runs.");
    if (!listing.total) return empty("No nodes. Write one above, or with any ZooKeeper client.");
    const top = listing.nodes[0].path.split("/").length;
    return listing.nodes.map((node) => drawNode(node, top));
  });
}

function drawNode(node, top) {
  const parts = node.path.split("/");
  const name = html("code", { class: "name", title: visible(node.path) }, visible(parts.length === top ? node.path : parts.at(-1)));
  name.style.paddingLeft = `${Math.min(parts.length - top, 16) * 18}px`;
  const data = node.text === undefined ? html("em", {}, "binary") : visible(node.text);
  return html("div", {}, name, html("code", { class: "wide" }, data), node.size > 0 && html("small", {}, counted(node.size, "byte")));
}

export function showSessions(sessions) {
  show(byId("sessions"), sessions, () => {
    if (!sessions) return empty("Only a leader knows the sessions.");
    return sessions.length ? sessions.map(drawSession) : empty("No client has a session.");
  });
}

function drawSession(s) {
  const act = (action, label) => button(label, { "data-action": action }, () => control("POST", `sessions/${s.id}/${action}`));
  const owned = s.ephemerals.map(visible).join(" ");
  return html("div", {},
    html("code", {}, s.id),
    s.client && html("code", {}, visible(s.client)),
    html("small", {}, `${s.member ? `on ${s.member}` : "away"}, ${s.timeoutMs / 1000} s`),
    html("code", { class: "wide", title: owned }, owned),
    s.member && act("disconnect", "Disconnect"),
    act("expire", "Expire"));
}

export function showFaults(faults) {
  show(byId("faults"), faults, () =>
    faults.length === 0 ? empty("None. Tests set them up with POST /v1/faults.") : faults.map((f) =>
      html("div", {},
        html("span", { class: "wide" }, visible(f.description)),
        html("small", {}, counted(f.hits, "hit")),
        button("Release", {}, () => control("DELETE", `faults/${f.id}`)))));
}
