// Load a fixture's application, hand it requests, and print each status and middleware trail.
const loaded = require(`${process.cwd()}/app`);
const app = loaded.default ?? loaded;
const answers = JSON.parse(process.argv[2]).map(async ([method, path]) => {
  const response = await app.fetch(new Request(`http://localhost${path}`, { method }));
  return [response.status, response.headers.get("x-trail")?.split(", ") ?? []];
});
Promise.all(answers).then((all) => console.log(JSON.stringify(all)));
