// Prints each event. Run `npm install zeromq`, then `node subscribe.mjs` beside `streamrec demo`.
import { Subscriber } from "zeromq";

const socket = new Subscriber();
socket.connect(process.argv[2] ?? "tcp://127.0.0.1:5556");
socket.subscribe("event/");

for await (const [_topic, body] of socket) {
  const event = JSON.parse(body);
  console.log(`person ${event.person}: ${event.label} ${event.phase}`);
}
