"""What to do about each reason that a status can give."""

_LOGS = "Read its log: kubectl logs -n {namespace} --previous POD"
_SPEC = "Mend that field in place. `raycontroller check` finds such mistakes before applying."
_SERVE = "Correct spec.serveConfigV2 or the code that it imports. What serves now keeps serving."
_MISSING = "Create the Secret or ConfigMap named, or correct its name."
_NO_ANSWER = "Check that the operator can reach the head's dashboard, past any NetworkPolicy."
_SUBMITTER_LOG = "In K8sJobMode: kubectl logs -n {namespace} job/{name}"

_BY_REASON = {
    "Unschedulable": "Add nodes that fit, free some, or lower the group's requests or replicas.",
    "SchedulingGated": "Ask whatever owns the gate, such as Kueue, why it holds the Pods.",
    "ImagePullBackOff": "Check the image's name and tag, and the template's imagePullSecrets.",
    "CrashLoopBackOff": _LOGS,
    "ContainerEnded": "Read that container's log, and then delete its Pod to get another.",
    "OutOfMemory": "Raise the container's memory limit.",
    "PodFailed": "It is being replaced. If that recurs: kubectl events -n {namespace}",
    "CreateContainerConfigError": _MISSING,
    "MissingSecret": _MISSING,
    "MissingConfigMap": _MISSING,
    "NodeLost": "Bring the node back, or delete the Pod so that it is replaced.",
    "QuotaExceeded": "Raise the quota or ask for less: kubectl describe quota -n {namespace}",
    "PodRefused": "Make the template pass that check. It is tried again by itself.",
    "InvalidPodTemplate": _SPEC,
    "InvalidSpec": _SPEC,
    "ValidationFailed": _SPEC,
    "HeadLost": "This cluster is set not to replace its head. Delete it and create it again.",
    "HeadTerminating": "If the old head's node is gone, delete that Pod with --force.",
    "PodHookFailed": "Mend the Pod hook that is installed in the operator.",
    "AppFailed": f"Read the driver's log. {_SUBMITTER_LOG}",
    "SubmissionFailed": f"Mend what was refused, or read the submitter's log. {_SUBMITTER_LOG}",
    "JobStatusCheckTimeoutExceeded": _NO_ANSWER,
    "ServeUnreachable": _NO_ANSWER,
    "UpgradeDisabled": "Revert the edit, or set spec.upgradeStrategy.type to NewCluster.",
    "DeadlineExceeded": "Raise spec.activeDeadlineSeconds, and create the job again.",
    "PreRunningDeadlineExceeded": "Raise spec.preRunningDeadlineSeconds, or make room first.",
    "InvalidServeConfig": _SERVE,
    "ServeConfigRefused": _SERVE,
    "DeployFailed": _SERVE,
    "ApplicationUnhealthy": "Read the replicas' logs in the dashboard.",
    "NoRoom": "Make room for a second cluster, or let the old one be stopped first.",
    "NoServePort": "Name a port of the head's container `serve`.",
    "GatewayAPIMissing": "Install the Gateway API, or choose another upgrade strategy.",
    "CertManagerUnavailable": "Install cert-manager, or turn spec.tlsOptions off.",
    "SchedulerUnavailable": "Install that scheduler, or start the operator without it.",
    "NotReconciled": "Check that the operator is running and watches this namespace.",
}


def for_reason(reason: str, namespace: str, name: str) -> str | None:
    """None where waiting is all that there is to do, or the message says it already."""
    advice = _BY_REASON.get(reason)
    return advice and advice.format(namespace=namespace, name=name)
