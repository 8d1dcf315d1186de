// Runs aedes on a loopback port: node aedes.js PORT [FORBIDDEN_FILTER]

const net = require("node:net");
const createBroker = require("aedes");

const [port, forbidden] = process.argv.slice(2);

const broker = createBroker({
  // With an error here, aedes closes the connection.
  authorizeSubscribe(_client, subscription, done) {
    done(subscription.topic === forbidden ? new Error("forbidden") : null, subscription);
  },
});
net.createServer(broker.handle).listen(Number(port), "127.0.0.1");
