import { switchCommand } from "./switch.ts";

export default switchCommand("enable");
