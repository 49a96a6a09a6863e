/* exported installStates */
/* global survey, listControls, readSight, findHarm, installOperating, installLooks */

/** Runs once in a document, when the first of these is needed. */
function installStates() {
  return {
    /** @param {Trigger[] | null} triggers Null if the controls are not wanted. @param {string} acting @param {boolean} wantsHarm */
    inspect(triggers, acting, wantsHarm) {
      const sightings = survey();
      const controls = triggers ? listControls(sightings, triggers, acting) : [];
      const mayOpen = controls.some((control) => control.gesture);
      return { controls, sight: mayOpen ? readSight(sightings) : null, findings: wantsHarm ? findHarm(sightings, true) : [] };
    },
    operating: installOperating(),
    looks: installLooks(),
  };
}
