// The ways to look at one Episode. Each has a `node`, and `show(position)` for a place in `moments`.
// A moment is [step, observation, action, reward, parts, error, refusal, messages, events]; see _steps.py.

const TABLE_ROWS = 100;

function rewardLine(reward, parts) {
  const named = Object.entries(parts ?? {});
  const isPlain = named.every(([name]) => name === "task");
  return [
    h("b", { class: reward < 0 ? "bad" : reward > 0 ? "good" : "quiet" }, reward === null ? "not rewarded" : signed(reward)),
    !isPlain && named.map(([name, value]) => h("span.part", {}, named.length > 1 ? `${name} ${signed(value)}` : name)),
  ];
}

function errorBox(error, refusal) {
  if (!error && !refusal) return null;
  return h("p.error", {}, h("b", {}, refusal ? `Refused as ${refusal}` : "Tool error"), " ", error);
}

function endingBox(episode) {
  const { row, detail, judgement } = episode;
  const counted = row.score !== null && ` It counts for ${number(row.score)}.`;
  const judged = judgement && ` The judge ${judgement[0]} gave ${number(judgement[1])}, which the last reward includes.`;
  return h(row.failed ? "div.ending.failed" : "div.ending", {},
    h("p", {}, h("b", {}, `After ${count(row.steps, "step")}, ${row.ending}.`), counted, judged),
    detail && h("pre", {}, detail));
}

function eventsAt(episode, position) {
  return (episode.moments[position][8] ?? []).map(([source, content]) =>
    h("p.event", {}, h("b", {}, source), " ", brief(content, new Meaning([], 0), 2000)));
}

/** Scrolls only the box, and not the page. */
function reveal(box, node) {
  const [outer, inner] = [box.getBoundingClientRect(), node.getBoundingClientRect()];
  if (inner.top < outer.top + 36 || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - 40;
}

/** One step: the picture, the action that was taken, and what came of it. */
class StepView {
  constructor(episode, player) {
    Object.assign(this, { episode, player, opened: new Map(), openedAction: new Map() });
    this.screen = episode.film && new Screen(episode.film);
    this.hints = leafCount(episode.moments[0][1], SMALL_TREE) <= SMALL_TREE;
    this.onlyChanges = false;
    [this.action, this.observation, this.ending] = [h("div.acted"), h("div"), h("div.span")];
    const change = (name) => (checked) => {
      this[name] = checked;
      this.show(this.position);
    };
    const heading = h("div.heading", {}, h("h5", {}, "Observation"),
      checkbox("Descriptions", this.hints, change("hints")), checkbox("Only changes", false, change("onlyChanges")));
    this.node = h("div.step", {},
      this.screen?.isWide && h("div.span", {}, this.screen.node),
      h("div", {}, !this.screen?.isWide && this.screen?.node, this.action),
      h("div", {}, heading, this.observation),
      this.ending);
  }

  show(position) {
    this.position = position;
    const { episode, hints } = this;
    const [step, seen, action, reward, parts, error, refusal] = episode.moments[position];
    const before = episode.before(position);
    this.screen?.show(step);
    const meaning = episode.observationMeaning(seen);
    const options = { before, hints, opened: this.opened, onlyChanges: this.onlyChanges };
    put(this.observation, hints && meaning.description && h("p.hint", {}, meaning.description), tree(seen, meaning, options));
    const taken = episode.actionMeaning(action);
    const following = episode.before(position + 1) !== undefined && episode.actionText(position + 1);
    const total = episode.returns[position];
    put(this.action,
      h("div.heading", {}, h("h5", {}, step ? `Action ${number(step)}` : "Start")),
      step > 0 && [
        isRecord(action) && h("p.headline", {}, clip(episode.actionText(position), 120)),
        tree(action, taken, { hints, opened: this.openedAction, seen: before }),
        taken.description && (hints || isRecord(action)) && !taken.label && h("p.hint", {}, taken.description),
        errorBox(error, refusal),
        h("p.earned", {}, h("span.quiet", {}, "Reward"), rewardLine(reward, parts),
          total !== null && h("span.quiet", {}, `return so far ${number(total)}`)),
      ],
      eventsAt(episode, position),
      following && h("p.next", {}, h("span.quiet", {}, "Next action "), h("code", {}, clip(following, 200))));
    put(this.ending, position === episode.moments.length - 1 && endingBox(episode));
  }
}

/** Every step on a row of its own: the action, the reply to it, and the reward. */
class TableView {
  constructor(episode, player) {
    Object.assign(this, { episode, player, body: h("tbody"), pager: h("div.pager") });
    const head = h("tr", {}, h("th.n", {}, "Step"), h("th", {}, "Action"), h("th", {}, "Observation after it"), h("th.n", {}, "Reward"));
    this.box = h("div.scroll.long", {}, h("table.steps", {}, h("thead", {}, head), this.body));
    this.node = h("div", {}, this.box, this.pager, endingBox(episode));
  }

  show(position) {
    const { moments } = this.episode;
    const start = position - (position % TABLE_ROWS);
    const end = Math.min(start + TABLE_ROWS, moments.length);
    if (start !== this.start) {
      this.start = start;
      this.rows = Array.from({ length: end - start }, (_, at) => this.row(start + at));
      put(this.body, this.rows.map((each, at) => [this.gap(start + at), each]));
      const turn = (label, to) => button(label, () => this.player.seek(moments[to][0]), { disabled: !moments[to] });
      put(this.pager, moments.length > TABLE_ROWS && [turn("Earlier", start - TABLE_ROWS),
        h("span", {}, `Steps ${number(moments[start][0])} to ${number(moments[end - 1][0])}`), turn("Later", end)]);
    }
    this.rows.forEach((each, at) => each.classList.toggle("current", start + at === position));
    reveal(this.box, this.rows[position - start]);
  }

  gap(position) {
    const missing = this.episode.missingBefore(position);
    return missing > 0 && h("tr", {}, h("td.gap", { colspan: 4 }, `${count(missing, "step")} not on this page`));
  }

  row(position) {
    const { episode } = this;
    const [step, seen, , reward, parts, error, refusal] = episode.moments[position];
    const reply = briefChanges(seen, episode.before(position), episode.observationMeaning(seen), 300, 10);
    return h("tr", { onclick: () => this.player.seek(step) },
      h("td.n", {}, number(step)),
      h("td", {}, step ? h("code", {}, episode.actionText(position)) : h("span.quiet", {}, "start")),
      h("td", {}, !refusal && h("code", {}, reply), errorBox(error, refusal), eventsAt(episode, position)),
      h("td.n.reward", {}, step > 0 && rewardLine(reward, parts)));
  }
}

/** What a language model saw and said. Its k-th reply is the k-th action. */
class ConversationView {
  constructor(episode, player) {
    Object.assign(this, { episode, player, replies: new Map() });
    const turns = episode.moments.map((moment, at) => [
      episode.missingBefore(at) > 0 && h("p.gap", {}, `${count(episode.missingBefore(at), "turn")} not on this page`),
      (moment[7] ?? []).map((each) => this.message(each, moment)),
      eventsAt(episode, at),
    ]);
    this.box = h("div.talk.long", {}, turns, endingBox(episode));
    this.node = h("div", {}, h("p.facts", {}, episode.conversation.map((each) => h("span", {}, each))), this.box);
  }

  message({ role, step, content, reasoning, calls, usage }, moment) {
    const parts = content.map((part) =>
      typeof part === "string" ? h("p.said", {}, part) : h("img.seen", { src: part.url, alt: "A picture that the model was shown" }));
    if (role === "system") return h("details.message.system", {}, h("summary", {}, h("b", {}, "System prompt"), h("span.gist", {}, content[0])), parts);
    if (role !== "assistant") return h(`div.message.${role}`, {}, h("header", {}, h("b", {}, role === "tool" ? "Tool result" : "Environment")), parts);
    const [, , , reward, rewardParts, error, refusal] = moment[0] === step ? moment : [];
    const node = h("div.message.assistant", { onclick: () => getSelection().isCollapsed && this.player.seek(step, false) },
      h("header", {}, h("b", {}, `Model · turn ${step}`), h("span.quiet", {}, usage),
        reward !== undefined && h("span.earned", {}, rewardLine(reward, rewardParts))),
      reasoning && h("details.reasoning", { open: reasoning.length < 400 }, h("summary", {}, "Reasoning"), h("p.said", {}, reasoning)),
      parts,
      calls.map(([name, fields], at) =>
        h("div.call", {}, h("b", {}, name), at > 0 && h("span.quiet", {}, " not carried out"),
          fields.map(([key, text]) => h("div", {}, key && h("span.key", {}, key), h("code", {}, text))))),
      errorBox(error, refusal));
    this.replies.set(step, node);
    return node;
  }

  show(position, scrolls) {
    const current = this.replies.get(this.episode.moments[position][0]);
    this.replies.forEach((each) => each.classList.toggle("current", each === current));
    if (scrolls && current) reveal(this.box, current);
    else if (scrolls && !position) this.box.scrollTop = 0;
  }
}
