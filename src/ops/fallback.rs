//! Looks inside legacy images and kernels with an appended DTB.
