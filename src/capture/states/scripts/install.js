/* exported installStates */
/* global survey, listControls, findHarm, installOperating, installLooks */

/** Runs once in a document, when the first of these is needed. */
function installStates() {
  return {
    /** @param {Trigger[] | null} triggers Null if the controls are not wanted. @param {string} acting @param {boolean} wantsHarm */
    inspect(triggers, acting, wantsHarm) {
      const sightings = survey();
      return { controls: triggers ? listControls(sightings, triggers, acting) : [], findings: wantsHarm ? findHarm(sightings, true) : [] };
    },
    operating: installOperating(),
    looks: installLooks(),
  };
}
