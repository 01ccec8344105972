// Serve each fixture on loopback, call it as each kind of client, and print the statuses.
const jwt = require("jsonwebtoken");

async function headersFor(base, { scheme, claims }) {
  if (!scheme) return {};
  if (scheme.in === "cookie") {
    const cookies = (await fetch(`${base}/login`, { method: "POST" })).headers.getSetCookie();
    return { cookie: cookies.find((one) => one.startsWith(`${scheme.name}=`)).split(";")[0] };
  }
  const token = jwt.sign(claims, "secret");
  return scheme.type === "bearer" ? { authorization: `Bearer ${token}` } : { [scheme.name]: token };
}

async function ask(entry, calls) {
  const server = require(entry).listen(0, "127.0.0.1");
  await new Promise((resolve) => server.once("listening", resolve));
  const base = `http://127.0.0.1:${server.address().port}`;
  const statuses = [];
  for (const call of calls) {
    const headers = await headersFor(base, call);
    statuses.push((await fetch(base + call.path, { method: call.method, headers, redirect: "manual" })).status);
  }
  return statuses;
}

(async () => {
  const answers = {};
  for (const [entry, calls] of Object.entries(JSON.parse(require("fs").readFileSync(0, "utf8")))) {
    answers[entry] = await ask(entry, calls);
  }
  console.log(JSON.stringify(answers));
  process.exit(0);
})();
