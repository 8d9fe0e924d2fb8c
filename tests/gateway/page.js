// Drives clients/gateway.js. It logs "restart" when it wants the node killed and started again.
import { connect } from "./gateway.js";

const [address, nowhere] = new URLSearchParams(location.search).getAll("address");

function same(got, want) {
  const [a, b] = [JSON.stringify(got), JSON.stringify(want)];
  if (a !== b) throw new Error(`got ${a}, want ${b}`);
}

async function until(list, count) {
  while (list.length < count) await new Promise((resolve) => setTimeout(resolve, 5));
  return list;
}

const refusal = (promise) => promise.then(() => "no error", (error) => [error.code ?? error.name, error.message]);

async function join(credentials, options) {
  const heard = { Push: [], Reload: [], Dropped: [], Connect: [], Disconnect: [], Close: [] };
  const callbacks = Object.entries(heard).map(([name, list]) => [`on${name}`, (...values) => list.push(values)]);
  const player = await connect({ addresses: [address], credentials, ...Object.fromEntries(callbacks), ...options });
  return [player, heard];
}

async function basics() {
  const [player, heard] = await join(async () => "ann", { addresses: [nowhere, address] });
  same([player.id, await player.call("earn", 5)], ["ann", 5]);
  same(await player.callAll("echo", undefined, "é😀\ud800", { a: [1] }, {}), [null, "é😀\ufffd", { a: [1] }, []]);
  same(await player.call("echo", { "\udc00": "\\ud800" }), { "\ufffd": "\\ud800" });
  for (const levels of [63, 64]) {
    same((await refusal(player.call("echo", JSON.parse("[".repeat(levels) + "]".repeat(levels)))))[0], "invalid");
  }
  same(await refusal(player.call("echo", ...Array(2000).fill(0))), ["invalid", "it has over 32 arguments"]);
  same(await refusal(player.call("earn", 0)), ["refused", "gold must be above 0"]);
  same((await refusal(player.call("secret")))[0], "invalid");
  same(await refusal(player.call("echo", "é".repeat(9000))), ["invalid", "it takes over the gateway's 16384 bytes"]);
  same([player.send("step", 1), player.send("earn", 1)], [true, true]);
  same(await until(heard.Push, 1), [["stepped", 1, 1]]);
  same(await until(heard.Dropped, 1), [["earn", "invalid", "earn is a command: call it"]]);

  const [newer] = await join("ann");
  same(await until(heard.Close, 1), [["replaced", "the player has logged in again"]]);
  same([player.send("step"), (await refusal(player.call("get")))[0]], [false, "failed"]);
  const unanswered = refusal(newer.call("run", "skynet.sleep(10)"));
  newer.close();
  same(await unanswered, ["unknown", "the session has ended: it has been closed"]);

  same(await refusal(join(null)), ["denied", "who are you?"]);
  same((await refusal(join(1, { addresses: [nowhere], timeoutMs: 200 })))[0], "failed");
  same(await refusal(join(1, { onPsuh() {} })), ["TypeError", "a client has no option onPsuh"]);
}

// The second request for a token is never answered.
async function stalledCredentials() {
  let asked = 0;
  const credentials = () => (++asked === 2 ? new Promise(() => {}) : "bob");
  const [player, heard] = await join(credentials, { timeoutMs: 54321 });
  const realTimeout = setTimeout;
  globalThis.setTimeout = (action, ms) => realTimeout(action, ms === 54321 ? 0 : ms);
  player.reconnect();
  globalThis.setTimeout = realTimeout;
  await until(heard.Connect, 2);
  player.close();
}

async function cuts() {
  const [player, heard] = await join(2);
  const earn = "self.state.gold = self.state.gold + 1 self:push('gold', self.state.gold) return self.state.gold";
  const totals = Array.from({ length: 100 }, (_, index) => index + 1);
  const cutting = (total) => (total % 20 === 0 && player.reconnect(), total);
  same(await Promise.all(totals.map(() => player.call("run", earn).then(cutting))), totals);
  same(await until(heard.Push, 100), totals.map((total) => ["gold", total]));
  same([heard.Reload, heard.Connect.slice(0, 2)], [[], [[false], [true]]]);

  // Longer than three pings, which it must have answered.
  await player.call("get");
  const connections = heard.Connect.length;
  await player.call("run", "skynet.sleep(450)");
  same(heard.Connect.length, connections);

  console.log("restart");
  await until(heard.Reload, 1);
  same(await player.call("earn", 1), 101);
}

basics()
  .then(stalledCredentials)
  .then(cuts)
  .then(() => console.log("done: passed"), (error) => console.log(`done: ${error.message}`));
