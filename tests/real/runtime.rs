//! The jars, Java and Python that a launch will run on.
