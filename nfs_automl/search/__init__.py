"""Policies propose, rewards score and selection keeps."""
