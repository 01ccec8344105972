// Load a fixture's application, inject requests, and print each status and middleware trail.
// An application that is a plugin is registered on a new instance, as fastify-cli does.
const loaded = require(`${process.cwd()}/app`);
const exported = loaded.default ?? loaded;
const app = exported.inject ? exported : require("fastify")().register(exported);
const answers = JSON.parse(process.argv[2]).map(async ([method, url]) => {
  await app.ready();
  const response = await app.inject({ method, url });
  return [response.statusCode, response.headers["x-trail"]?.split(", ") ?? []];
});
Promise.all(answers).then((all) => console.log(JSON.stringify(all)));
