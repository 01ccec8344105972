// Load a fixture's application, send it requests on loopback, and print each status and middleware trail.
const [entry, requests] = process.argv.slice(2);
const loaded = require(entry);
const server = (loaded.default ?? loaded).listen(0, "127.0.0.1", async () => {
  const answers = [];
  for (const [method, path] of JSON.parse(requests)) {
    const response = await fetch(`http://127.0.0.1:${server.address().port}${path}`, { method });
    answers.push([response.status, response.headers.get("x-trail")?.split(", ") ?? []]);
  }
  console.log(JSON.stringify(answers));
  process.exit(0);
});
