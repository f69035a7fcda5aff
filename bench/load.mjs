// Loads the skills of the working directory, and prints their number and the seconds that this took.
// Usage: load.mjs PACKAGE listing|skills MANAGED_DIR

const [url, method, managedDir] = process.argv.slice(2);
const { Rack } = await import(url);

const started = performance.now();
const session = (await Rack.open(".", { managedDir })).session();
const listing = method === "listing" && session.listing();
const count = listing ? listing.entries.length + listing.omitted.length : session.skills().length;
console.log(`${count} ${(performance.now() - started) / 1000}`);
