// Runs the real Zigbee2MQTT with a stand-in for its USB stick.
//
//   node pretend_radio.js FOLDER
//
// The folder holds Zigbee2MQTT's configuration and database. It prints "started", and then each line
// of its input is a frame from a device, as JSON: {address, cluster, attribute, value}, or
// {address, leaves: IEEE}. It stops cleanly when the input ends.
import { EventEmitter } from "node:events";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

process.env.ZIGBEE2MQTT_DATA = process.argv[2];
const require = createRequire(import.meta.url);
const { Zcl } = require("zigbee-herdsman");
const { Adapter } = require("zigbee-herdsman/dist/adapter/adapter");
const { Controller } = require("zigbee2mqtt/dist/controller");

/** Nothing that it sends is ever answered. */
class Stick extends EventEmitter {
  frames = 0;

  async start() {
    return "resumed";
  }
  async stop() {}
  async permitJoin() {}
  async sendZclFrameToGroup() {}
  async sendZclFrameToAll() {}
  async sendZclFrameToEndpoint() {
    throw new Error("timed out");
  }
  async sendZdo() {
    return [0, undefined];
  }
  async supportsBackup() {
    return false;
  }
  async getCoordinatorIEEE() {
    return "0x0000000000000000";
  }
  async getCoordinatorVersion() {
    return { type: "pretend", meta: {} };
  }
  async getNetworkParameters() {
    return { panID: 7, extendedPanID: "0x0707070707070707", channel: 15, nwkUpdateID: 0 };
  }

  /** @param {{address: number, cluster: string, attribute: string, value: number}} report */
  receive({ address, cluster, attribute, value }) {
    const definition = Zcl.Clusters[cluster].attributes[attribute];
    const frame = Zcl.Frame.create(
      Zcl.FrameType.GLOBAL,
      Zcl.Direction.SERVER_TO_CLIENT,
      true,
      undefined,
      this.frames++ % 256,
      "report",
      cluster,
      [{ attrId: definition.ID, dataType: definition.type, attrData: value }],
      {},
    );
    this.emit("zclPayload", {
      clusterID: frame.cluster.ID,
      header: frame.header,
      data: frame.toBuffer(),
      address,
      endpoint: 1,
      destinationEndpoint: 1,
      groupID: 0,
      linkquality: 90,
      wasBroadcast: false,
    });
  }
}

const stick = new Stick();
Adapter.create = async () => stick;
const exit = async (code) => process.exit(code);
const zigbee2mqtt = new Controller(exit, exit);
// It would try to set up reporting, which the database says is done.
await zigbee2mqtt.removeExtension(zigbee2mqtt.getExtension("Configure"));
await zigbee2mqtt.start();
console.log("started");

for await (const line of createInterface({ input: process.stdin })) {
  const frame = JSON.parse(line);
  if (frame.leaves) {
    stick.emit("deviceLeave", { networkAddress: frame.address, ieeeAddr: frame.leaves });
  } else {
    stick.receive(frame);
  }
}
await zigbee2mqtt.stop();
